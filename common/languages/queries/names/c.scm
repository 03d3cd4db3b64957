[(struct_specifier name: (type_identifier) @define @type.name body: (_)) (union_specifier name: (type_identifier) @define @type.name body: (_))] @type
(type_definition type: (_ !name body: (field_declaration_list) @type) declarator: (type_identifier) @type.name)
(function_definition type: (_) @hint declarator: [
  (function_declarator declarator: (identifier) @define)
  (_ (function_declarator declarator: (identifier) @define))
  (_ (_ (function_declarator declarator: (identifier) @define)))])
(preproc_function_def name: (_) @define) @scope
[(function_definition) (compound_statement) (for_statement)] @scope
[(declaration (function_declarator parameters: (_) @scope)) (declaration (_ (function_declarator parameters: (_) @scope)))
 (field_declaration (function_declarator parameters: (_) @scope)) (type_definition (function_declarator parameters: (_) @scope))]

(_ type: (_) @hint declarator: [(identifier) (field_identifier) (type_identifier)] @bind)
(_ type: (_) @hint declarator: (_ declarator: [(identifier) (field_identifier) (type_identifier)] @bind))
(_ type: (_) @hint declarator: (_ declarator: (_ declarator: [(identifier) (field_identifier) (type_identifier)] @bind)))
[(pointer_declarator declarator: [(identifier) (field_identifier) (type_identifier)] @bind) (enumerator name: (_) @bind) (preproc_def name: (_) @bind)
 (enum_specifier name: (type_identifier) @bind body: (_)) (preproc_params (identifier) @bind)]
(preproc_arg) @unparsed
[(identifier) (type_identifier) (field_identifier)] @use
