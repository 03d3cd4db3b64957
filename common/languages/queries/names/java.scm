[(class_declaration name: (_) @define @type.name) (interface_declaration name: (_) @define @type.name) (enum_declaration name: (_) @define @type.name)
 (record_declaration name: (_) @define @type.name) (annotation_type_declaration name: (_) @define @type.name)] @type
(_ [(superclass) (super_interfaces) (extends_interfaces)] @type.base) @type
(object_creation_expression type: (_) @type.base (class_body) @type)
(method_declaration type: (_) @hint name: (_) @define) @scope
[(constructor_declaration) (block) (lambda_expression) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @scope

(import_declaration (scoped_identifier name: (_) @import) .)
(import_declaration (asterisk) @wildcard)

(_ type: (_) @hint declarator: (variable_declarator name: (_) @bind value: (_)? @value))
(record_declaration parameters: (_ (formal_parameter type: (_) @hint name: (_) @bind)))
[(formal_parameter type: (_) @hint name: (_) @bind) (enhanced_for_statement type: (_) @hint name: (_) @bind) (resource type: (_) @hint name: (_) @bind)]
[(enum_constant name: (_) @bind) (catch_formal_parameter name: (_) @bind) (inferred_parameters (identifier) @bind)
 (lambda_expression parameters: (identifier) @bind) (type_parameter (type_identifier) @bind) (variable_declarator name: (_) @bind)]
[(identifier) (type_identifier)] @use
