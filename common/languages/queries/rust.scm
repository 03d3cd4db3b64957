(attribute_item) @attribute
[(use_declaration) (extern_crate_declaration)] @item.imports
(function_item name: (_) @name body: (_) @body) @item.function
(function_signature_item name: (_) @name) @item.function
(impl_item trait: (_)? @detail
  type: [(generic_type type: (_) @name) (reference_type type: (type_identifier) @name)] body: (_) @body) @item.impl
(impl_item trait: (_)? @detail type: (_) @name body: (_) @body) @item.impl
(trait_item name: (_) @name body: (_) @body) @item.trait
(mod_item name: (_) @name body: (_)? @body) @item.module
(foreign_mod_item body: (_) @body) @item.extern
(struct_item name: (_) @name) @item.struct
(union_item name: (_) @name) @item.union
(enum_item name: (_) @name) @item.enum
(type_item name: (_) @name) @item.type
(associated_type name: (_) @name) @item.type
(const_item name: (_) @name) @item.constant
(static_item name: (_) @name) @item.static
(macro_definition name: (_) @name) @item.macro
(macro_invocation macro: (_) @name) @item.invocation

[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal)] @string
[(use_declaration) (extern_crate_declaration) (mod_item !body)] @reference
(macro_invocation macro: (identifier) @_m (#any-of? @_m "include" "include_str" "include_bytes")
  (token_tree . (string_literal) @reference .))
