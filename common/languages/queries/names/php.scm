[(class_declaration name: (_) @define @type.name) (interface_declaration name: (_) @define @type.name)
 (trait_declaration name: (_) @define @type.name) (enum_declaration name: (_) @define @type.name)] @type
(_ [(base_clause) (class_interface_clause)] @type.base) @type
(_ body: (declaration_list (use_declaration) @type.base)) @type
[(function_definition name: (_) @define return_type: (_)? @hint) (method_declaration name: (_) @define return_type: (_)? @hint)] @scope
(arrow_function) @scope

(namespace_use_clause (qualified_name (name) @original) alias: (name) @import)
(namespace_use_clause (qualified_name (name) @import) !alias)
(namespace_name (name) @ignore)

(property_declaration type: (_)? @hint (property_element name: (variable_name (name) @bind)))
(property_promotion_parameter type: (_)? @hint name: (variable_name (name) @field))
(simple_parameter type: (_)? @hint name: (variable_name (name) @bind))
(assignment_expression left: (variable_name (name) @bind) right: (_) @value)
[(const_element . (name) @bind) (enum_case name: (_) @bind) (variadic_parameter name: (variable_name (name) @bind))]
(argument name: (_) @label)
(name) @use
