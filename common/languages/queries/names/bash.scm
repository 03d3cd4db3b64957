(function_definition name: (_) @define) @scope
(declaration_command "local" [(variable_name) @bind (variable_assignment name: (variable_name) @bind)])
(program (variable_assignment name: (variable_name) @bind))
[(command_name (word) @use) (variable_name) @use]
