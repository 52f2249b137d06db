//! Requests with bounded retries, and downloads that resume.
//!
//! - No message holds a URL, since a signed one is a credential.
//! - A silent server cannot hold a command for ever.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::{Response, StatusCode};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body, BodyReader, Proxy};
use url::{Host, Url};

use retally_base::error::{Error, IoContext, Result};

/// The pause before each retry.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(500), Duration::from_millis(2000)];
const LONGEST_RETRY_AFTER: u64 = 30;
const SILENCE: Duration = Duration::from_secs(30);
/// A download that gets this much further earns its retries back.
const HEADWAY_BYTES: u64 = 1 << 20;

pub type Reply = Response<Body>;

pub struct Client {
    agent: Agent,
}

/// Why a request came to nothing.
#[derive(Debug)]
pub struct Failure {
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
        read: impl Fn(Reply) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut failures = 0;
        loop {
            match successful(send(&self.agent)).and_then(&read) {
                Err(failure) => failure.pause(&mut failures)?,
                done => return done,
            }
        }
    }

    /// Opens a download. `url` is asked again for each connection, since a signed one expires.
    pub fn download<'a>(
        &'a self,
        url: impl Fn() -> Url + Send + 'a,
    ) -> Result<Download<'a>, Failure> {
        let reply = self.exchange(|agent| agent.get(url().as_str()).call(), Ok)?;
        Ok(Download {
            bytes: reply.body().content_length(),
            body: reply.into_body().into_reader(),
            agent: &self.agent,
            url: Box::new(url),
            position: 0,
            failures: 0,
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
    failures: usize,
    headway_from: u64,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.body.read(buffer) {
                Ok(count) => {
                    self.position += count as u64;
                    return Ok(count);
                }
                Err(cause) => self.recover(cause.into()).map_err(|f| io::Error::other(f.cause))?,
            }
        }
    }
}

impl Download<'_> {
    fn recover(&mut self, mut failure: Failure) -> Result<(), Failure> {
        if self.position - self.headway_from >= HEADWAY_BYTES {
            (self.failures, self.headway_from) = (0, self.position);
        }
        loop {
            failure.pause(&mut self.failures)?;
            match self.reconnect() {
                Err(next) => failure = next,
                done => return done,
            }
        }
    }

    fn reconnect(&mut self) -> Result<(), Failure> {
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
fn successful(sent: Result<Reply, ureq::Error>) -> Result<Reply, Failure> {
    let reply = sent?;
    let status = reply.status();
    if status.is_success() {
        return Ok(reply);
    }
    let seconds = reply.headers().get("retry-after").and_then(|v| v.to_str().ok()?.parse().ok());
    let pause = Duration::from_secs(seconds.unwrap_or(0).min(LONGEST_RETRY_AFTER));
    let code = error_code(&text(reply).unwrap_or_default()).map(|code| format!(" ({code})"));
    Err(Failure {
        cause: format!("the server answered {status}{}", code.unwrap_or_default()),
        status: Some(status),
        retry: matches!(status.as_u16(), 408 | 429 | 500 | 502..=504).then_some(pause),
    })
}

/// A short body, such as a page of a listing.
pub fn text(reply: Reply) -> Result<String, Failure> {
    Ok(reply.into_body().read_to_string()?)
}

/// The name of an S3 error. The rest of its body can quote the access key.
pub fn error_code(body: &str) -> Option<&str> {
    let (code, _) = body.split_once("<Error")?.1.split_once("<Code>")?.1.split_once("</Code>")?;
    code.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(code)
}

impl Failure {
    pub fn passing(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), status: None, retry: Some(Duration::ZERO) }
    }

    pub fn lasting(cause: impl Into<String>) -> Self {
        Self { retry: None, ..Self::passing(cause) }
    }

    /// Waits for the next try, or gives up.
    fn pause(self, failures: &mut usize) -> Result<(), Failure> {
        let Some(least) = self.retry else { return Err(self) };
        let Some(&pause) = PAUSES.get(*failures) else {
            let cause = format!("{}; gave up after {} tries", self.cause, PAUSES.len() + 1);
            return Err(Self { cause, retry: None, ..self });
        };
        *failures += 1;
        std::thread::sleep(pause.max(least));
        Ok(())
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        ureq::Error::from(cause).into()
    }
}

impl From<ureq::Error> for Failure {
    fn from(cause: ureq::Error) -> Self {
        use ureq::Error::*;
        match cause {
            Io(cause) => match cause.kind() {
                ErrorKind::UnexpectedEof => Self::passing("the connection was cut"),
                // This is how rustls reports a certificate that it does not trust.
                ErrorKind::InvalidData => Self::lasting(cause.to_string()),
                _ => Self::passing(cause.to_string()),
            },
            Timeout(_) => Self::passing("the server fell silent"),
            HostNotFound | ConnectionFailed | Protocol(_) => Self::passing(cause.to_string()),
            BadUri(_) | Http(_) | RedirectFailed | RequireHttpsOnly(_) => {
                Self::lasting("the server redirects to something other than an http or https URL")
            }
            _ => Self::lasting(cause.to_string()),
        }
    }
}

/// A proxy's loopback is not ours.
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
        assert_eq!(error_code(body), Some("InvalidAccessKeyId"));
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
