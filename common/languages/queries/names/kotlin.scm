[(class_declaration name: (_) @define @type.name) (object_declaration name: (_) @define @type.name)] @type
(_ (delegation_specifiers) @type.base) @type
(function_declaration name: (_) @define (function_value_parameters) . (user_type) @hint) @scope
(function_declaration name: (_) @define) @scope
[(block) (lambda_literal) (for_statement) (catch_block) (secondary_constructor)] @scope

(import (qualified_identifier (identifier) @import .) .)

(property_declaration (variable_declaration . (identifier) @bind .) "=" . (_) @value)
[(variable_declaration . (identifier) @bind (_)? @hint) (parameter . (identifier) @bind (_)? @hint) (class_parameter (identifier) @bind . (_)? @hint)]
[(enum_entry (identifier) @bind) (type_alias . (identifier) @bind) (type_parameter (identifier) @bind)]
(value_argument . (identifier) @label . "=")
(identifier) @use
