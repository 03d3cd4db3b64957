(class_declaration name: (_) @define @type.name) @type
(class) @type
(class_declaration (class_heritage) @type.base) @type
[(function_declaration name: (_) @define) (generator_function_declaration name: (_) @define)] @scope
(class_body (method_definition name: (_) @define))
(function_expression name: (_) @bind)
[(function_expression) (generator_function) (arrow_function) (method_definition) (statement_block) (for_statement) (for_in_statement) (catch_clause)] @scope

(import_statement (import_clause (named_imports (import_specifier name: (_) @original alias: (_) @import))) source: (_) @source)
(import_statement (import_clause (named_imports (import_specifier name: (_) @import !alias))) source: (_) @source)
(import_statement (import_clause (namespace_import (identifier) @module)) source: (_) @source)
(import_statement (import_clause (identifier) @import) source: (_) @source)
(export_statement "*" @wildcard source: (_) @source)
(export_statement (namespace_export (identifier) @module) source: (_) @source)
(export_statement (export_clause (export_specifier name: (_) @original alias: (_) @import)) source: (_) @source)
(export_statement (export_clause (export_specifier name: (_) @import !alias)) source: (_) @source)
(export_specifier alias: (_) @bind)
(variable_declarator
  name: [(identifier) @module (object_pattern [(shorthand_property_identifier_pattern) @import (pair_pattern key: (_) @original value: (identifier) @import)])]
  value: (call_expression function: (identifier) @_f (#eq? @_f "require") arguments: (arguments . (string) @source)))
(assignment_expression left: (_) @_left (#eq? @_left "module.exports") right: (object (shorthand_property_identifier) @use))
(assignment_expression left: (member_expression object: (_) @_left (#any-of? @_left "exports" "module.exports") property: (_) @bind))
(assignment_expression left: (member_expression object: (this) property: (_) @field) right: (_) @value)
(assignment_expression
  left: (member_expression object: [(identifier) @owner (member_expression object: (identifier) @owner)] property: (_) @bind)
  right: [(function_expression) (arrow_function)])

(variable_declarator name: (identifier) @bind value: (_)? @value)
(variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @shorthand.bind) value: (_) @value)
(shorthand_property_identifier_pattern) @shorthand.bind
(shorthand_property_identifier) @shorthand
[(arrow_function parameter: (_) @bind) (array_pattern (identifier) @bind) (rest_pattern (identifier) @bind)
 (assignment_pattern left: (identifier) @bind) (pair_pattern value: (identifier) @bind) (catch_clause parameter: (identifier) @bind)
 (for_in_statement kind: _ left: (identifier) @bind)]
[(pair key: (property_identifier) @label) (pair_pattern key: (property_identifier) @label) (object (method_definition name: (_) @label))]
[(identifier) (property_identifier) (private_property_identifier)] @use
