(type_spec name: (_) @define @type.name) @type
(type_spec type: [(struct_type (field_declaration_list (field_declaration !name type: (_) @type.base))) (interface_type (type_elem) @type.base)]) @type
(type_alias name: (_) @define @type.name type: (_) @type.base) @type
(function_declaration name: (_) @define result: (_)? @hint) @scope
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @define result: (_)? @hint) @scope
(method_elem name: (_) @define result: (_)? @hint) @scope
[(func_literal) (function_type) (block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
 (expression_case) (type_case) (communication_case) (default_case)] @scope

(import_spec name: (dot) @wildcard path: (_) @source)
(import_spec name: (package_identifier) @module path: (_) @source)
(import_spec !name path: (_) @module @source)
(package_clause (package_identifier) @ignore)

(field_declaration name: (_) @bind type: (_) @hint)
[(parameter_declaration name: (_) @bind type: (_) @hint) (type_parameter_declaration name: (_) @bind type: (_) @hint)]
(var_spec name: (identifier) @bind type: (_)? @hint value: (_)? @value)
(short_var_declaration left: (expression_list . (identifier) @bind) right: (expression_list . (_) @value))
[(short_var_declaration left: (expression_list (identifier) @bind)) (range_clause left: (expression_list (identifier) @bind) ":=")
 (const_spec name: (identifier) @bind) (variadic_parameter_declaration name: (_) @bind) (type_switch_statement alias: (expression_list (identifier) @bind))]
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @hint body: (literal_value (keyed_element . (literal_element (identifier) @label))))
(literal_element (literal_value (keyed_element . (literal_element (identifier) @label))))
[(identifier) (type_identifier) (field_identifier) (package_identifier)] @use
