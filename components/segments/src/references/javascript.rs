//! `import`, `export … from` and `require`.

use super::project::{any_file, first_file, join};
use super::{
    Project, Resolved, Target, first_quoted, has_word, is_among, is_word_char, undeclared,
};

const STANDARD: &str = include_str!("standard/node.txt");
const ENDINGS: &str = ".ts .tsx .js .jsx .mjs .cjs .json .d.ts .node .vue .svelte /index.ts /index.tsx /index.js /index.jsx /index.d.ts /package.json";

pub(super) fn resolve(project: &Project, statement: &str) -> Resolved {
    // The braces may hold comments with quotes in them.
    let (members, rest) = statement
        .split_once('}')
        .filter(|(_, rest)| rest.contains("from"))
        .unwrap_or(("", statement));
    let Some(name) = first_quoted(rest) else { return Vec::new() };
    let path = name.split('?').next().unwrap_or(name);
    let target = match path.split_once(':') {
        Some(("node", module))
            if is_among(module, STANDARD) || is_among(module, "test test/reporters sqlite sea") =>
        {
            Target::Standard
        }
        Some(("node", _)) => Target::Missing("Node has no such module".into()),
        Some(_) => Target::External,
        None if path.starts_with('.') => first_file(candidates(project.folder(), path)),
        None if is_among(path, STANDARD) => Target::Standard,
        None => package(project, path),
    };
    let lacking = if let Target::Local(paths) = &target {
        lacking(project, &paths[0], members)
    } else {
        None
    };
    vec![(name.into(), lacking.unwrap_or(target))]
}

fn candidates(folder: &str, relative: &str) -> impl Iterator<Item = String> {
    let path = join(folder, relative);
    // TypeScript imports a source by the name of its output.
    let sources = ["ts", "tsx", "d.ts"].map(|it| {
        path.strip_suffix("jsx").or(path.strip_suffix("js")).map(|stem| format!("{stem}{it}"))
    });
    let longer: Vec<_> = ENDINGS.split(' ').map(|ending| format!("{path}{ending}")).collect();
    [path].into_iter().chain(sources.into_iter().flatten()).chain(longer)
}

fn lacking(project: &Project, path: &str, members: &str) -> Option<Target> {
    let members = members.split_once('{').filter(|(_, it)| !it.contains('/'))?.1;
    let declarations = project.text(&format!("{}.d.ts", path.trim_end_matches(".js")));
    let text = format!("{}\n{declarations}", project.text(path));
    if !has_word(&text, "export") || text.contains("export *") || text.contains("export =") {
        return None;
    }
    let mut names =
        members.split(',').filter_map(|it| it.split_whitespace().find(|word| *word != "type"));
    let name = names.find(|name| name.chars().all(is_word_char) && !has_word(&text, name))?;
    Some(Target::Lacking { path: path.into(), name: name.into() })
}

fn package(project: &Project, path: &str) -> Target {
    let name =
        path.split('/').take(1 + usize::from(path.starts_with('@'))).collect::<Vec<_>>().join("/");
    let is_listed = |text: &str| {
        [format!("\"{name}\""), format!("\"@types/{name}\"")].iter().any(|it| text.contains(it))
    };
    let is_installed = |folder: &String| {
        !project.names_in(&join(folder, &format!("node_modules/{name}"))).is_empty()
    };
    if project.manifests("package.json deno.json*").iter().any(|(_, text)| is_listed(text))
        || project.folders.iter().any(is_installed)
    {
        return Target::Declared;
    }
    let configurations = project.manifests("tsconfig*.json jsconfig.json");
    let is_alias = path.starts_with(['/', '~', '#', '$']) || path.starts_with("@/");
    let is_mapped = configurations
        .iter()
        .any(|(_, text)| text.contains(&format!("\"{}", name.split('/').next().unwrap_or(&name))));
    let rest = if is_alias { path.split_once('/').map_or(path, |it| it.1) } else { path };
    let bases =
        configurations.iter().flat_map(|(folder, _)| [join(folder, "src"), (*folder).into()]);
    match any_file(bases.flat_map(|base| candidates(&base, rest).collect::<Vec<_>>())) {
        Some(found) => Target::Local(vec![found]),
        None if is_alias || is_mapped => {
            Target::Unknown("it is an alias, which the build resolves".into())
        }
        None => undeclared("package.json"),
    }
}
