(document) @item.document @body
[(block_node) (block_mapping) (block_sequence)] @through
(block_mapping_pair key: (_) @name value: (block_node) @body) @item.key
(block_mapping_pair key: (_) @name) @item.key
(block_sequence_item (block_node (block_mapping
  (block_mapping_pair key: (_) @_k (#any-of? @_k "name" "id") value: (flow_node) @name))) @body) @item.item
(block_sequence_item (block_node (block_mapping)) @body) @item.item
(block_sequence_item) @item.item

(comment) @comment
