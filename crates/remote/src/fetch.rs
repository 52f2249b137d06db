//! Gets an input from its `url`.
//!
//! - A download gets its name only once it matches its pins. A failed one leaves nothing behind.
//! - Nothing is written outside the contract's root or in `.git`, and a hidden path only on request.
//! - A file that is already there is replaced only on request, and its old bytes are kept.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use serde::Serialize;
use url::Url;

use super::http::Client;
use super::{Counted, Variables};
use retally_base::error::{Error, IoContext, Result};
use retally_base::files::folder_of;
use retally_base::progress::{Progress, Unit};
use retally_contract::Input;
use retally_store::Readers;
use retally_store::durable::{self, Destination, Draft};
use retally_store::snapshot::{self, Hashes, Root};

const REDIRECTS: u32 = 10;

/// Downloads a contract's inputs.
pub struct Fetcher<'a> {
    pub root: &'a Root,
    /// Whether a file that differs from its pin may be replaced.
    pub force: bool,
    /// Whether a path may pass through a name that starts with a dot.
    pub hidden: bool,
    pub variables: Variables<'a>,
    pub progress: &'a dyn Progress,
}

/// What fetching an input did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fetched {
    /// It was there, and matches its pins.
    Present,
    #[serde(rename = "fetched")]
    New,
    /// A file that differed was moved aside, to its own name with `.HASH.old` added.
    Replaced,
}

impl Fetcher<'_> {
    /// Makes an input's file match its pin, by downloading `url` if need be.
    pub fn fetch(&self, input: &Input, url: &str) -> Result<Fetched> {
        let (name, pins) = (&input.path.value, &input.pins);
        if pins.sha256.is_none() && pins.blake3.is_none() {
            return Err(Error::could_not_run(format!("{name} has no hash to hold a download to"))
                .hint("give it the `sha256` that its source publishes"));
        }
        let old = self.hash(&self.root.locate(name), input)?;
        match old {
            Some(found) if found.satisfy(pins) => return Ok(Fetched::Present),
            Some(_) if !self.force => {
                return Err(Error::does_not_hold(format!(
                    "{name} is here, and differs from its pin"
                ))
                .hint("it was left as it is; `retally fetch --force` replaces it"));
            }
            _ => {}
        }
        let (path, nearest) = self.destination(name)?;
        let readers = match old {
            _ if input.is_secret() => Readers::Owner,
            Some(_) => Readers::at(&path),
            None => Readers::Everyone,
        };
        let mode = readers.limit(0o666, folder_of(&nearest));
        let mut draft = Draft::beside_with_mode(&nearest, mode)?;
        let source = self.download(url, name, &mut draft)?;
        if !self.hash(draft.path(), input)?.is_some_and(|found| found.satisfy(pins)) {
            let bytes = draft.path().metadata().cannot("read", draft.path())?.len();
            let size = retally_base::text::counted(bytes as usize, "byte");
            return Err(Error::does_not_hold(format!(
                "what {source} sent ({size}) does not match the pin of {name}, so it was dropped"
            ))
            .hint("check that the URL gives the file itself, not a page about it"));
        }
        durable::create_dir_all(folder_of(&path))?;
        if let Some(old) = old {
            let aside = path.with_added_extension(format!("{}.old", old.blake3.short()));
            durable::rename(&path, &aside)?;
        }
        Destination::vacant(&path)?.publish(draft)?;
        Ok(if old.is_some() { Fetched::Replaced } else { Fetched::New })
    }

    fn hash(&self, path: &Path, input: &Input) -> Result<Option<Hashes>> {
        snapshot::hash_path(path, &input.exclude, input.pins.sha256.is_some(), self.progress)
    }

    /// Where an input goes, and the longest part of that path whose folder exists. The draft is
    /// made there, so that a failed download creates no folder.
    fn destination(&self, name: &str) -> Result<(PathBuf, PathBuf)> {
        let path = self.root.confine(name)?;
        let nearest = path.ancestors().find(|step| folder_of(step).is_dir()).unwrap_or(&path);
        let real = folder_of(nearest).canonicalize().cannot("write", &path)?;
        if real.iter().chain(&path).any(|step| step.eq_ignore_ascii_case(".git")) {
            return Err(Error::could_not_run(format!("{name} is in git's own folder"))
                .hint("fetch writes no file there, since git would obey it"));
        }
        if !self.hidden && self.root.is_hidden(name)? {
            let message = format!("{name} is a hidden path, which other programs may obey");
            return Err(Error::could_not_run(message)
                .hint("if you mean to write there, run `retally fetch --hidden`"));
        }
        Ok((path.clone(), nearest.into()))
    }

    /// Returns the URL as a message may show it.
    fn download(&self, url: &str, name: &str, draft: &mut Draft) -> Result<String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            Error::could_not_run(format!("the `url` of {name} is not an http or https URL"))
        })?;
        // A password or a query can be a credential.
        let source = format!("{}{}", url.origin().ascii_serialization(), url.path());
        let failed = |cause| Error::could_not_run(format!("cannot fetch {source}: {cause}"));
        let authorities = (self.variables)("SSL_CERT_FILE");
        let client = Client::new(&url, REDIRECTS, authorities.as_deref().map(Path::new))?;
        let body = client.download(|| url.clone()).map_err(|failure| failed(failure.cause))?;
        let task = self.progress.start(&format!("Fetching {name}"), body.bytes, Unit::Bytes);
        let mut body = BufReader::with_capacity(1 << 18, Counted(body, &*task));
        io::copy(&mut body, draft).map_err(|cause| failed(cause.to_string()))?;
        Ok(source)
    }
}
