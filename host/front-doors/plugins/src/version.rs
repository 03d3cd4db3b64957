//! The order of versions.

use semver::Prerelease;

/// Orders as Semantic Versioning does, and takes a leading `v` and any count of numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    numbers: Vec<u64>,
    preview: Prerelease,
}

impl Version {
    pub(crate) fn of(text: &str) -> Self {
        let text = text.trim_start_matches('v').split('+').next().unwrap_or_default();
        let (numbers, preview) = text.split_once('-').unwrap_or((text, ""));
        let mut numbers: Vec<_> = numbers.split('.').map_while(|it| it.parse().ok()).collect();
        while numbers.pop_if(|it| *it == 0).is_some() {}
        Self { numbers, preview: Prerelease::new(preview).unwrap_or_default() }
    }

    pub(crate) fn is_release(&self) -> bool {
        self.preview.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn a_preview_comes_before_its_release_and_numbers_are_numbers() {
        let all = ["0.9", "1.0.0-beta.2", "1.0.0-beta.10", "v1", "1.9.0", "1.10.0+build"]
            .map(Version::of);
        assert!(all.is_sorted_by(|a, b| a < b));
        assert!(Version::of("1.0") == Version::of("1.0.0"));
    }
}
