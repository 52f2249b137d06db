//! Recognises files and URLs that hold credentials or history, and were never meant as data.

use std::path::Path;

use retally_store::durable::is_draft;
use url::Url;

const HISTORIES: [&str; 4] = [".git", ".hg", ".svn", ".retally"];
const KEY_FOLDERS: [&str; 5] = [".ssh", ".aws", ".gnupg", ".azure", ".kube"];
const KEY_FILES: [&str; 12] = [
    ".env",
    ".envrc",
    ".renviron",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];
/// `.env.example` and its kin are written to be shared.
const TEMPLATES: [&str; 4] = ["example", "sample", "template", "dist"];
/// How the name of a query parameter ends if its value is a credential.
const SECRET_PARAMETERS: [&str; 10] = [
    "token",
    "secret",
    "password",
    "passwd",
    "signature",
    "credential",
    "apikey",
    "accesskey",
    "secretkey",
    "authorization",
];

/// The file or folder in `path` that must not leave the machine, and what it holds.
pub fn sensitive_part(path: &Path) -> Option<(&Path, &'static str)> {
    let found = path.ancestors().filter_map(|part| {
        let name = part.file_name().filter(|name| is_candidate(name.as_encoded_bytes()))?;
        let (lower, is_folder) = (name.to_string_lossy().to_ascii_lowercase(), part != path);
        let is_env = lower.strip_prefix(".env.").is_some_and(|kind| !TEMPLATES.contains(&kind));
        let holds = match is_folder {
            true if HISTORIES.contains(&&*lower) => "holds every earlier version of its files",
            true if KEY_FOLDERS.contains(&&*lower) => "usually holds credentials",
            false if KEY_FILES.contains(&&*lower) || is_env => "usually holds credentials",
            false if is_draft(name) => "was left by an interrupted command",
            _ => return None,
        };
        Some((part, holds))
    });
    found.last()
}

/// A quick test that every sensitive name passes, since a folder can have millions of files.
fn is_candidate(name: &[u8]) -> bool {
    name.starts_with(b".") || name.starts_with(b"id_")
}

/// Which part of a URL is a credential, in words that do not repeat it.
pub fn credential_in(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    if url.password().is_some() || !url.username().is_empty() {
        return Some("a user name or a password".into());
    }
    let is_secret = |name: &str, value: &str| {
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
        match &*name.to_ascii_lowercase() {
            "sig" | "auth" | "jwt" | "pwd" | "pass" => true,
            // It can also name a file.
            "key" => value.len() >= 16 && !value.contains(['.', '/']),
            name => SECRET_PARAMETERS.iter().any(|ending| name.ends_with(ending)),
        }
    };
    let (name, _) =
        url.query_pairs().find(|(name, value)| !value.is_empty() && is_secret(name, value))?;
    Some(format!("the parameter `{name}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_and_histories_are_told_from_data() {
        for (path, part) in [
            ("d/.env", Some("d/.env")),
            ("d/.env.production", Some("d/.env.production")),
            ("d/.Renviron", Some("d/.Renviron")),
            ("d/.git/modules/x/.git/HEAD", Some("d/.git")),
            ("home/.ssh/config", Some("home/.ssh")),
            ("d/id_ed25519", Some("d/id_ed25519")),
            ("d/.retally-draft-abc", Some("d/.retally-draft-abc")),
            ("d/.env.example", None),
            ("d/.gitignore", None),
            ("d/.zarray", None),
            ("d/id_ed25519.pub", None),
            ("d/id_list.csv", None),
        ] {
            assert_eq!(sensitive_part(path.as_ref()).map(|it| it.0), part.map(Path::new), "{path}");
        }
    }

    #[test]
    fn a_signed_url_is_told_from_a_plain_one() {
        for (rest, is_secret) in [
            ("me:pw@example.org/d.csv", true),
            ("ghp_abc@example.org/d.csv", true),
            ("example.org/d.csv?X-Amz-Expires=9&X-Amz-Signature=ab", true),
            ("example.org/d.csv?sv=2022&sig=ab", true),
            ("example.org/d.csv?private_token=ab", true),
            ("example.org/d.csv?api-key=ab", true),
            ("example.org/d.csv?key=0123456789abcdefgh", true),
            ("example.org/get?key=tables/2024/scores.csv", false),
            ("example.org/d.csv?download=1&author=me&tokenizer=bpe", false),
            ("example.org/@lab/token/d.csv?token=", false),
        ] {
            assert_eq!(credential_in(&format!("https://{rest}")).is_some(), is_secret, "{rest}");
        }
    }
}
