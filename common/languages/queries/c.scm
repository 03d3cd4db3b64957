(preproc_include) @item.imports
[(preproc_if) (preproc_ifdef) (preproc_else) (preproc_elif) (linkage_specification) (declaration_list)] @through
(function_definition declarator: (_) @declarator) @item.function
(preproc_def name: (_) @name) @item.macro
(preproc_function_def name: (_) @name) @item.macro
(type_definition declarator: (_) @declarator) @item.type
(struct_specifier name: (_) @name body: (_)) @item.struct
(union_specifier name: (_) @name body: (_)) @item.union
(enum_specifier name: (_)? @name body: (_)) @item.enum
(declaration declarator: (_) @declarator) @item.declaration

(comment) @comment
(string_literal) @string
(preproc_include path: [(string_literal) (system_lib_string)] @reference)
