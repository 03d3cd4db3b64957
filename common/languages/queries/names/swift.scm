[(class_declaration name: (type_identifier) @define @type.name) (protocol_declaration name: (_) @define @type.name) (class_declaration name: (user_type) @type.name)] @type
(_ (inheritance_specifier) @type.base) @type
[(function_declaration name: (simple_identifier) @define) (protocol_function_declaration name: (simple_identifier) @define)] @scope
[(init_declaration) (lambda_literal) (for_statement) (if_statement) (switch_entry)] @scope

(property_declaration name: (pattern (simple_identifier) @bind) (type_annotation)? @hint value: (_)? @value)
(parameter external_name: (_) @ignore)
(parameter name: (simple_identifier) @bind (user_type)? @hint)
[(pattern bound_identifier: (_) @bind) (lambda_parameter name: (simple_identifier) @bind) (enum_entry name: (_) @bind) (typealias_declaration name: (type_identifier) @bind)]
(value_argument_label (simple_identifier) @label)
[(simple_identifier) (type_identifier)] @use
