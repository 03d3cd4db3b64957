[(abstract_class_declaration name: (_) @define @type.name) (interface_declaration name: (_) @define @type.name)
 (enum_declaration name: (_) @define @type.name) (type_alias_declaration name: (_) @define @type.name)] @type
[(abstract_class_declaration (class_heritage) @type.base) (interface_declaration (extends_type_clause) @type.base)
 (type_alias_declaration value: [(type_identifier) (generic_type) (union_type) (intersection_type)] @type.base)] @type
(internal_module name: (identifier) @define @type.name) @namespace
[(function_declaration name: (_) @define return_type: (_) @hint) (function_signature name: (_) @define return_type: (_)? @hint)
 (method_signature name: (_) @define return_type: (_)? @hint) (abstract_method_signature name: (_) @define return_type: (_)? @hint)] @scope
(class_body (method_definition name: (_) @define return_type: (_) @hint))
[(function_type) (call_signature) (construct_signature) (index_signature)] @scope

(public_field_definition name: (_) @bind type: (_)? @hint value: (_)? @value)
[(interface_body (property_signature name: (_) @bind type: (_)? @hint))
 (type_alias_declaration value: (object_type (property_signature name: (_) @bind type: (_)? @hint)))]
(property_signature name: (_) @label)
[(enum_body name: (_) @bind) (enum_assignment name: (_) @bind)]
(variable_declarator name: (identifier) @bind type: (_) @hint)
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @field type: (_)? @hint)
[(required_parameter pattern: (identifier) @bind type: (_)? @hint) (optional_parameter pattern: (identifier) @bind type: (_)? @hint)]
(type_parameter name: (_) @bind constraint: (_)? @hint)
(type_identifier) @use
