//! The folder that a contract may not leave with an unpinned read or with a write.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use retally_base::error::{Error, IoContext, Result};
use retally_base::files::folder_of;

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

#[derive(Clone, Debug)]
pub struct Root {
    /// The contract's folder as the user named it, which keeps messages short.
    folder: PathBuf,
    /// Absolute, and free of links.
    boundary: PathBuf,
}

impl Root {
    /// The git work tree that holds a contract, else the current folder if that holds it
    /// and is not `/` or the home folder, else the contract's own folder.
    pub fn of_contract(contract: &Path) -> Result<Self> {
        let real = folder_of(contract).canonicalize().cannot("read", contract)?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let current = std::env::current_dir().ok().filter(|current| {
            real.starts_with(current)
                && current.parent().is_some()
                && Some(current) != home.as_ref()
        });
        let work_tree = real.ancestors().find(|folder| folder.join(".git").exists());
        let boundary = work_tree.or(current.as_deref()).unwrap_or(&real).to_owned();
        Ok(Self { folder: contract.parent().unwrap_or(Path::new("")).into(), boundary })
    }

    /// A root that is exactly this folder.
    pub fn at(folder: &Path) -> Result<Self> {
        Ok(Self { folder: folder.into(), boundary: folder.canonicalize().cannot("read", folder)? })
    }

    /// Where a path of the contract leads. It may lie outside, as a pinned input can.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(path)
    }

    /// Like [`Self::locate`], for an unpinned read or a write: refused if it leads outside.
    pub fn confine(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let (path, located) = (path.as_ref(), self.locate(&path));
        let real = resolve(&located).cannot("resolve", path)?;
        if !real.starts_with(&self.boundary) {
            let message = format!("{} leads outside the contract's root", path.display());
            return Err(Error::could_not_run(message).hint(
                "the root is the git work tree, else the current folder: \
                 move the file inside it, or run retally from a folder that holds both",
            ));
        }
        // Creating `new/../x` would also create `new`, which can be outside.
        let climbs = located.components().any(|part| part == Component::ParentDir);
        Ok(if climbs && !located.exists() { real } else { located })
    }

    /// Whether a path on the disk, which need not exist, is inside once links are resolved.
    pub fn holds(&self, located: &Path) -> bool {
        resolve(located).is_ok_and(|real| real.starts_with(&self.boundary))
    }
}

/// Like `canonicalize`, but the path need not exist, and a dangling link is followed too.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fn walk(real: &mut PathBuf, path: &Path, links: &mut usize) -> io::Result<()> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                _ => real.push(part),
            }
            if real.is_symlink() {
                *links += 1;
                if *links > MOST_LINKS {
                    return Err(io::Error::other("its links go round in a circle"));
                }
                let target = fs::read_link(&real)?;
                real.pop();
                walk(real, &target, links)?;
            }
        }
        Ok(())
    }
    let mut real = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir()? };
    walk(&mut real, path, &mut 0).map(|()| real)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_spelling_or_link_leaves_the_root() {
        let scratch = tempfile::tempdir().unwrap();
        let tree = scratch.path().join("tree");
        fs::create_dir_all(tree.join(".git")).unwrap();
        fs::create_dir_all(tree.join("study")).unwrap();
        symlink("../..", tree.join("study/up")).unwrap();
        symlink("../../not-yet", tree.join("study/dangling")).unwrap();
        symlink("../docs", tree.join("study/docs")).unwrap();
        symlink("circle", tree.join("study/circle")).unwrap();
        let root = Root::of_contract(&tree.join("study/retally.toml")).unwrap();
        for inside in ["post.md", "../post.md", "docs/new/post.md", "up/tree/post.md"] {
            assert!(root.confine(inside).is_ok(), "{inside}");
        }
        for outside in ["../../x", "up/x", "dangling", "new/../up/x", "docs/../..", "circle", "/"] {
            assert!(root.confine(outside).is_err(), "{outside}");
        }
        let detour = root.confine("../../new/../tree/store").unwrap();
        assert_eq!(detour, tree.canonicalize().unwrap().join("store"));
    }
}
