(class_definition name: (_) @define @type.name) @type
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @type.base)) @type
(function_definition name: (_) @define return_type: (_)? @hint) @scope
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope

(import_from_statement module_name: (_) @source name: (dotted_name (identifier) @import))
(import_from_statement module_name: (_) @source name: (aliased_import name: (_) @original alias: (_) @import))
(import_from_statement module_name: (_) @source (wildcard_import) @wildcard)
(import_statement name: (aliased_import name: (_) @source alias: (_) @module))
(import_statement name: (dotted_name . (identifier) @module @source))
(dotted_name (identifier) @ignore)
[(global_statement (identifier) @outer) (nonlocal_statement (identifier) @outer)]
(assignment left: (identifier) @_all (#eq? @_all "__all__") right: (_ (string (string_content) @use)))

(assignment left: (identifier) @bind type: (_)? @hint right: (_)? @value)
(assignment left: (attribute object: (identifier) @_self (#eq? @_self "self") attribute: (_) @field) type: (_)? @hint right: (_)? @value)
(named_expression name: (_) @bind value: (_) @value)
(typed_parameter (identifier) @bind type: (_) @hint)
(typed_default_parameter name: (_) @bind type: (_) @hint)
(default_parameter name: (identifier) @bind)
(as_pattern . (_) @value alias: (as_pattern_target (identifier) @bind))
[(parameters (identifier) @bind) (lambda_parameters (identifier) @bind) (list_splat_pattern (identifier) @bind)
 (dictionary_splat_pattern (identifier) @bind) (pattern_list (identifier) @bind) (tuple_pattern (identifier) @bind)
 (for_statement left: (identifier) @bind) (for_in_clause left: (identifier) @bind)]
(call function: (_) @hint arguments: (argument_list (keyword_argument name: (_) @label)))
(identifier) @use
