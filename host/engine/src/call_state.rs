//! What capabilities keep for the length of one call.

use std::any::Any;

/// One capability's own state in a call. It is dropped when the call ends.
pub trait CallState: Any + Send {
    /// The call has failed, so its caller never hears of what it had begun.
    fn abandon(&self) {}
}

/// At most one [`CallState`] of each type, made when it is first asked for.
#[derive(Default)]
pub struct CallStates(Vec<Box<dyn CallState>>);

impl CallStates {
    pub fn of<S: CallState + Default>(&mut self) -> &mut S {
        self.or_insert_with(S::default)
    }

    pub fn or_insert_with<S: CallState>(&mut self, make: impl FnOnce() -> S) -> &mut S {
        let index =
            self.0.iter().position(|it| (&**it as &dyn Any).is::<S>()).unwrap_or_else(|| {
                self.0.push(Box::new(make()));
                self.0.len() - 1
            });
        (&mut *self.0[index] as &mut dyn Any).downcast_mut().expect("it was found by its type")
    }

    pub(crate) fn abandon(&self) {
        self.0.iter().for_each(|state| state.abandon());
    }
}
