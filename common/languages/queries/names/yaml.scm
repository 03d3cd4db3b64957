[(block_mapping_pair key: (_) @use) (flow_pair key: (_) @use) (anchor_name) @use (alias_name) @use]
