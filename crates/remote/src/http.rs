//! Requests with bounded retries, and downloads that resume.
//!
//! - No message holds a URL, since a signed one is a credential.
//! - A silent server cannot hold a command for ever.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use backon::{BackoffBuilder, BlockingRetryable, ExponentialBackoff, ExponentialBuilder};
use quick_xml::events::Event;
use ureq::http::{Response, StatusCode};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body, BodyReader, Proxy};
use url::{Host, Url};

use retally_base::error::{Error, IoContext, Result};

const TRIES: usize = 4;
/// The pauses between tries: 0.1 s, 0.5 s and 2 s.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_factor(5.0)
    .with_max_delay(Duration::from_secs(2))
    .with_max_times(TRIES - 1);
const LONGEST_RETRY_AFTER: u64 = 30;
const SILENCE: Duration = Duration::from_secs(30);
/// After this many more bytes have arrived, a download's failed tries are counted afresh.
const HEADWAY_BYTES: u64 = 1 << 20;

pub type Reply = Response<Body>;

/// Connections to one server.
pub struct Client {
    agent: Agent,
}

/// Why a request failed.
#[derive(Debug)]
pub struct RequestError {
    pub cause: String,
    pub status: Option<StatusCode>,
    /// The least pause before another try. `None` if that would not help.
    retry: Option<Duration>,
}

impl Client {
    /// A client for `url`'s server. `authorities` is a PEM file that replaces the built-in roots.
    pub fn new(url: &Url, redirects: u32, authorities: Option<&Path>) -> Result<Self> {
        let roots = authorities.map_or(Ok(RootCerts::WebPki), read_roots)?;
        #[expect(
            deprecated,
            reason = "the other provider is a large C build; pins check the bytes"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.root_certs(roots).build())
            .proxy(Proxy::try_from_env().filter(|_| !is_loopback(url)))
            .user_agent(concat!("retally/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(redirects)
            .max_idle_connections(super::CONNECTIONS)
            .max_idle_connections_per_host(super::CONNECTIONS)
            .timeout_connect(Some(SILENCE))
            .timeout_per_read(Some(SILENCE))
            .timeout_per_write(Some(SILENCE));
        Ok(Self { agent: config.build().new_agent() })
    }

    /// Sends a request, and reads its reply, until both succeed or the retries run out.
    pub fn exchange<T>(
        &self,
        send: impl Fn(&Agent) -> Result<Reply, ureq::Error>,
        read: impl Fn(Reply) -> Result<T, RequestError>,
    ) -> Result<T, RequestError> {
        retrying(PAUSES, || successful(send(&self.agent)).and_then(&read))
    }

    /// Opens a download. `url` is asked again for each connection, since a signed one expires.
    pub fn download<'a>(
        &'a self,
        url: impl Fn() -> Url + Send + 'a,
    ) -> Result<Download<'a>, RequestError> {
        let reply = self.exchange(|agent| agent.get(url().as_str()).call(), Ok)?;
        Ok(Download {
            bytes: reply.body().content_length(),
            body: reply.into_body().into_reader(),
            agent: &self.agent,
            url: Box::new(url),
            position: 0,
            pauses: PAUSES.build(),
            headway_from: 0,
        })
    }
}

/// A body that carries on where a cut connection left it. The caller checks its hash.
pub struct Download<'a> {
    /// The length that the server announced.
    pub bytes: Option<u64>,
    body: BodyReader<'static>,
    agent: &'a Agent,
    url: Box<dyn Fn() -> Url + Send + 'a>,
    position: u64,
    /// The pauses that are left, one for each further try.
    pauses: ExponentialBackoff,
    headway_from: u64,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position - self.headway_from >= HEADWAY_BYTES {
            (self.pauses, self.headway_from) = (PAUSES.build(), self.position);
        }
        let (mut pauses, mut is_cut) = (std::mem::replace(&mut self.pauses, PAUSES.build()), false);
        let read = retrying(&mut pauses, || {
            if std::mem::replace(&mut is_cut, true) {
                self.reconnect()?;
            }
            Ok(self.body.read(buffer)?)
        });
        self.pauses = pauses;
        let count = read.map_err(|failure| io::Error::other(failure.cause))?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Download<'_> {
    fn reconnect(&mut self) -> Result<(), RequestError> {
        let request = self.agent.get((self.url)().as_str());
        let reply =
            successful(request.header("range", format!("bytes={}-", self.position)).call())?;
        let seen = if reply.status() == StatusCode::PARTIAL_CONTENT { 0 } else { self.position };
        self.body = reply.into_body().into_reader();
        io::copy(&mut self.body.by_ref().take(seen), &mut io::sink())?;
        Ok(())
    }
}

/// Passes a reply on only if its status is 2xx.
fn successful(sent: Result<Reply, ureq::Error>) -> Result<Reply, RequestError> {
    let reply = sent?;
    let status = reply.status();
    if status.is_success() {
        return Ok(reply);
    }
    let seconds = reply.headers().get("retry-after").and_then(|v| v.to_str().ok()?.parse().ok());
    let pause = Duration::from_secs(seconds.unwrap_or(0).min(LONGEST_RETRY_AFTER));
    let code = error_code(&text(reply).unwrap_or_default()).map(|code| format!(" ({code})"));
    Err(RequestError {
        cause: format!("the server answered {status}{}", code.unwrap_or_default()),
        status: Some(status),
        retry: matches!(status.as_u16(), 408 | 429 | 500 | 502..=504).then_some(pause),
    })
}

/// A short body, such as a page of a listing.
pub fn text(reply: Reply) -> Result<String, RequestError> {
    Ok(reply.into_body().read_to_string()?)
}

/// Calls `attempt` until it succeeds, fails for good, or no pause is left.
fn retrying<T>(
    pauses: impl BackoffBuilder,
    attempt: impl FnMut() -> Result<T, RequestError>,
) -> Result<T, RequestError> {
    let outcome = (attempt.retry(pauses))
        .when(|failure| failure.retry.is_some())
        // The server may have asked for a longer pause than the one that follows.
        .notify(|failure, pause| sleep(failure.retry.unwrap_or_default().saturating_sub(pause)))
        .call();
    outcome.map_err(|failure| match failure.retry {
        Some(_) => {
            let cause = format!("{}; gave up after {TRIES} tries", failure.cause);
            RequestError { cause, retry: None, ..failure }
        }
        None => failure,
    })
}

/// The name of an S3 error. The rest of its body is not shown, since it can quote the access key.
pub fn error_code(body: &str) -> Option<String> {
    let code = element_text(body, &["Error", "Code"])?;
    code.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(code)
}

/// What an XML document holds in the first element that these names lead to.
pub fn element_text(xml: &str, names: &[&str]) -> Option<String> {
    let (mut reader, mut names) = (quick_xml::Reader::from_str(xml), names);
    loop {
        match (reader.read_event().ok()?, names) {
            (Event::Start(start), [name]) if start.local_name().as_ref() == *name => {
                return Some(reader.read_text(start.name()).ok()?.to_string());
            }
            (Event::Start(start), [name, rest @ ..]) if start.local_name().as_ref() == *name => {
                names = rest
            }
            (Event::Eof, _) => return None,
            _ => {}
        }
    }
}

impl RequestError {
    /// A failure that another try may get past.
    pub fn transient(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), status: None, retry: Some(Duration::ZERO) }
    }

    /// A failure that is not worth another try.
    pub fn permanent(cause: impl Into<String>) -> Self {
        Self { retry: None, ..Self::transient(cause) }
    }
}

impl From<io::Error> for RequestError {
    fn from(cause: io::Error) -> Self {
        ureq::Error::from(cause).into()
    }
}

impl From<ureq::Error> for RequestError {
    fn from(cause: ureq::Error) -> Self {
        use ureq::Error::*;
        match cause {
            Io(cause) => match cause.kind() {
                ErrorKind::UnexpectedEof => Self::transient("the connection was cut"),
                // This is how rustls reports a certificate that it does not trust.
                ErrorKind::InvalidData => Self::permanent(cause.to_string()),
                _ => Self::transient(cause.to_string()),
            },
            Timeout(_) => Self::transient("the server fell silent"),
            HostNotFound | ConnectionFailed => Self::transient(cause.to_string()),
            // The library's own words for these can quote a header, such as a redirect's URL.
            Protocol(_) => Self::transient("the server's reply or redirect is malformed"),
            BadUri(_) | Http(_) | RedirectFailed | RequireHttpsOnly(_) => {
                Self::permanent("the server redirects to something other than an http or https URL")
            }
            TooManyRedirects
            | InvalidProxyUrl
            | BodyExceedsLimit(_)
            | LargeResponseHeader(..)
            | Tls(_)
            | Rustls(_)
            | ConnectProxyFailed(_) => Self::permanent(cause.to_string()),
            _ => Self::permanent("the request failed"),
        }
    }
}

/// Whether a URL names this machine. A proxy would take that to mean its own.
fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn read_roots(path: &Path) -> Result<RootCerts> {
    let pem = std::fs::read(path).cannot("read the certificates in", path)?;
    let certificate = |item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    };
    let roots: Vec<_> =
        ureq::tls::parse_pem(&pem).map_while(Result::ok).filter_map(certificate).collect();
    if roots.is_empty() {
        return Err(Error::could_not_run(format!("{} holds no PEM certificate", path.display())));
    }
    Ok(RootCerts::new_with_certs(&roots))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_code_of_an_error_body_is_kept() {
        let body =
            "<Error><Code>InvalidAccessKeyId</Code><AWSAccessKeyId>K</AWSAccessKeyId></Error>";
        assert_eq!(error_code(body).unwrap(), "InvalidAccessKeyId");
        assert_eq!(error_code("<Error><Code>key K/secret</Code></Error>"), None);
        assert_eq!(error_code("<Code>Fine</Code>"), None);
    }

    #[test]
    fn only_loopback_goes_around_a_proxy() {
        for (host, direct) in
            [("127.0.0.1:9", true), ("[::1]", true), ("localhost", true), ("example.org", false)]
        {
            assert_eq!(is_loopback(&format!("http://{host}/").parse().unwrap()), direct, "{host}");
        }
    }
}
