[(class_declaration name: (_) @define @type.name) (interface_declaration name: (_) @define @type.name) (struct_declaration name: (_) @define @type.name)
 (enum_declaration name: (_) @define @type.name) (record_declaration name: (_) @define @type.name)] @type
(_ (base_list) @type.base) @type
(method_declaration returns: (_) @hint name: (_) @define) @scope
[(local_function_statement name: (_) @define) (delegate_declaration name: (_) @define)] @scope
[(constructor_declaration) (block) (lambda_expression) (for_statement) (foreach_statement) (catch_clause) (using_statement)] @scope

(variable_declaration type: (_) @hint (variable_declarator name: (_) @bind (_)? @value))
[(property_declaration type: (_) @hint name: (_) @bind) (parameter type: (_)? @hint name: (_) @bind) (foreach_statement type: (_) @hint left: (identifier) @bind)
 (declaration_pattern type: (_) @hint name: (_) @bind) (declaration_expression type: (_) @hint name: (_) @bind) (catch_declaration type: (_) @hint name: (_) @bind)]
[(enum_member_declaration name: (_) @bind) (type_parameter name: (_) @bind) (implicit_parameter) @bind]
(object_creation_expression type: (_) @hint initializer: (_ (assignment_expression left: (identifier) @label)))
(argument name: (_) @label)
(identifier) @use
