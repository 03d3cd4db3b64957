[(struct_item name: (_) @define @type.name) (enum_item name: (_) @define @type.name) (union_item name: (_) @define @type.name) (trait_item name: (_) @define @type.name)] @type
(trait_item bounds: (_) @type.base) @type
(impl_item trait: (_)? @type.base type: (_) @type.name) @type
(type_item name: (_) @define @type.name type: (_) @type.base) @type
(mod_item name: (_) @define @type.name) @namespace
[(function_item name: (_) @define return_type: (_)? @hint) (function_signature_item name: (_) @define return_type: (_)? @hint)] @scope
(macro_definition name: (_) @define) @scope
[(block) (closure_expression) (match_arm) (for_expression) (if_expression) (while_expression)] @scope

(use_as_clause path: [(identifier) @original (scoped_identifier name: (_) @original)] alias: (_) @import)
[(use_declaration argument: [(identifier) @import (scoped_identifier name: (_) @import)]) (use_list [(identifier) @import (scoped_identifier name: (_) @import)])]
(use_wildcard "*" @wildcard)

(field_declaration name: (_) @bind type: (_) @hint)
[(enum_variant name: (_) @bind) (associated_type name: (_) @bind)]
[(const_item name: (_) @bind type: (_) @hint) (static_item name: (_) @bind type: (_) @hint)]
(type_parameter name: (_) @bind bounds: (_)? @hint)
(parameter pattern: (identifier) @bind type: (_) @hint)
(let_declaration pattern: (identifier) @bind type: (_)? @hint value: (_)? @value)
(let_condition pattern: (tuple_struct_pattern type: (_) . (identifier) @bind (#match? @bind "^[a-z_]") .) value: (_) @value)
([(tuple_pattern (identifier) @bind) (tuple_struct_pattern type: (_) (identifier) @bind) (slice_pattern (identifier) @bind) (ref_pattern (identifier) @bind)
  (mut_pattern (identifier) @bind) (reference_pattern (identifier) @bind) (match_pattern . (identifier) @bind) (closure_parameters (identifier) @bind)
  (for_expression pattern: (identifier) @bind) (field_pattern pattern: (identifier) @bind) (captured_pattern . (identifier) @bind)] (#match? @bind "^[a-z_]"))
(struct_expression name: (_) @hint body: (_ [(field_initializer field: (_) @label) (shorthand_field_initializer (identifier) @shorthand)]))
(struct_pattern type: (_) @hint (field_pattern name: [(field_identifier) @label (shorthand_field_identifier) @shorthand.bind]))
[(lifetime (identifier) @ignore) (label (identifier) @ignore)]
[(identifier) (type_identifier) (field_identifier)] @use
