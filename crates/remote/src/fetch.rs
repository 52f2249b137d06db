//! Gets an input from its `url`.
//!
//! - A download gets its name only once it matches its pins. A failed one leaves nothing behind.
//! - Nothing is written outside the contract's root, or where git would obey it.
//! - A file that is already there is replaced only on request.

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
use retally_store::durable::{self, Draft};
use retally_store::snapshot::{self, Hashes, Root};

const REDIRECTS: u32 = 10;

pub struct Fetcher<'a> {
    pub root: &'a Root,
    /// Whether a file that differs from its pin may be replaced.
    pub force: bool,
    pub variables: Variables<'a>,
    pub progress: &'a dyn Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fetched {
    /// It was there, and matches its pins.
    Present,
    #[serde(rename = "fetched")]
    New,
    Replaced,
}

impl Fetcher<'_> {
    pub fn fetch(&self, input: &Input, url: &str) -> Result<Fetched> {
        let (name, pins) = (&input.path.value, &input.pins);
        if pins.sha256.is_none() && pins.blake3.is_none() {
            return Err(Error::could_not_run(format!("{name} has no hash to hold a download to"))
                .hint("give it the `sha256` that its source publishes"));
        }
        let fetched = match self.hash(&self.root.locate(name), input)? {
            Some(found) if found.satisfy(pins) => return Ok(Fetched::Present),
            Some(_) if self.force => Fetched::Replaced,
            Some(_) => {
                return Err(Error::does_not_hold(format!(
                    "{name} is here, and differs from its pin"
                ))
                .hint("it was left as it is; `retally fetch --force` replaces it"));
            }
            None => Fetched::New,
        };
        let (path, nearest) = self.destination(name)?;
        let mut draft = Draft::beside(&nearest)?;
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
        if fetched == Fetched::New {
            draft.publish_new(&path)?
        } else {
            draft.publish(&path)?
        }
        Ok(fetched)
    }

    fn hash(&self, path: &Path, input: &Input) -> Result<Option<Hashes>> {
        snapshot::hash_path(path, &input.exclude, input.pins.sha256.is_some(), self.progress)
    }

    /// Where an input goes, and the last step towards it whose folder is there to draft in.
    fn destination(&self, name: &str) -> Result<(PathBuf, PathBuf)> {
        let path = self.root.confine(name)?;
        let nearest = path.ancestors().find(|step| folder_of(step).is_dir()).unwrap_or(&path);
        let real = folder_of(nearest).canonicalize().cannot("write", &path)?;
        if real.iter().chain(&path).any(|step| step.eq_ignore_ascii_case(".git")) {
            return Err(Error::could_not_run(format!("{name} is in git's own folder"))
                .hint("fetch writes no file there, since git would obey it"));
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
