//! `holdall:host/types`.

use crate::wit::types;

holdall_base::convert_failure_type!(types);
