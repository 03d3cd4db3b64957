(function_definition name: (_) @name) @item.function
(command name: (command_name) @_c (#any-of? @_c "source" ".")) @item.imports
(variable_assignment name: (_) @name) @item.variable
(declaration_command (variable_assignment name: (_) @name)) @item.variable
(if_statement) @item.block @body

(comment) @comment
[(string) (raw_string) (heredoc_body) (heredoc_end)] @string
(command name: (command_name) @_c (#any-of? @_c "source" ".") . argument: (_) @reference)
(command_name (word) @command)
