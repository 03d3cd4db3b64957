//! Tenants that an authorization server vouches for.

use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

use super::Service;
use crate::support::{Scratch, StandIn, assert_has, eventually, respond};

const RESOURCE: &str = "https://tools.example/mcp";

struct Issuer {
    id: &'static str,
    key: EncodingKey,
}

impl Issuer {
    /// A P-256 key in PKCS #8, whose secret is one byte repeated.
    fn new(id: &'static str, secret: u8) -> Self {
        let head =
            BASE64_STANDARD.decode("MEECAQAwEwYHKoZIzj0CAQYIKoZIzj0DAQcEJzAlAgEBBCA=").unwrap();
        Self { id, key: EncodingKey::from_ec_der(&[head, vec![secret; 32]].concat()) }
    }

    fn public(&self) -> Value {
        let mut jwk = json!(Jwk::from_encoding_key(&self.key, Algorithm::ES256).unwrap());
        jwk["kid"] = self.id.into();
        jwk
    }

    fn token(&self, changes: Value) -> String {
        sign(Algorithm::ES256, self.id, &self.key, changes)
    }
}

fn sign(algorithm: Algorithm, id: &str, key: &EncodingKey, changes: Value) -> String {
    let mut claims = json!({"iss": "https://id.example", "aud": RESOURCE, "exp": get_current_timestamp() + 600, "org": "acme", "scope": "other tools"});
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims.as_object_mut().unwrap().retain(|_, it| !it.is_null());
    let mut header = Header::new(algorithm);
    header.kid = (!id.is_empty()).then(|| id.into());
    jsonwebtoken::encode(&header, &claims, key).unwrap()
}

#[test]
fn a_token_must_be_signed_current_and_meant_for_this_service() {
    let (issuer, next) = (Issuer::new("1", 1), Issuer::new("2", 2));
    let shared = json!({"kty": "oct", "kid": "shared", "k": "eHh4".repeat(11)});
    let keys = Arc::new(Mutex::new(json!({"keys": [issuer.public(), shared, {"kty": "unknown"}]})));
    let served = Arc::clone(&keys);
    let jwks = StandIn::start(move |_, stream| {
        respond(stream, "200 OK", &served.lock().unwrap().to_string())
    });
    let scratch = Scratch::new().configured(&format!(
        "[http]\npublic_url = '{RESOURCE}'\n[http.jwt]\nissuer = 'https://id.example'\njwks_url = '{}'\n\
         tenant_claim = 'org'\nscope = 'tools'\n[tenants.'*']\nroot = 'root/{{tenant}}'",
        jwks.url
    ));
    let service = Service::start(&scratch);

    assert_has(
        &service.anyone().list().head,
        r#"resource_metadata="https://tools.example/.well-known/oauth-protected-resource", scope="tools""#,
    );
    let metadata: Value =
        service.anyone().get("/.well-known/oauth-protected-resource/mcp").body.parse().unwrap();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"][0]),
        (&json!(RESOURCE), &json!("https://id.example"))
    );

    for (name, folder) in [("acme", "acme"), ("../up", "%2E%2E%2Fup")] {
        service.bearer(&issuer.token(json!({"org": name}))).write("a", name).unwrap();
        assert_eq!(scratch.text(&format!("{folder}/a")), name);
    }
    let secret = EncodingKey::from_secret(&[b'x'; 33]).unwrap();
    for (token, status, cause) in [
        (issuer.token(json!({"aud": "https://other.example"})), 401, "another audience"),
        (issuer.token(json!({"aud": null})), 401, "lacks"),
        (issuer.token(json!({"iss": "https://other.example"})), 401, "another issuer"),
        (issuer.token(json!({"exp": get_current_timestamp() - 600})), 401, "expired"),
        (issuer.token(json!({"nbf": get_current_timestamp() + 600})), 401, "not valid yet"),
        (issuer.token(json!({"org": null})), 401, "names a tenant"),
        (issuer.token(json!({"org": ""})), 403, "names no tenant"),
        (issuer.token(json!({"scope": "tools:other"})), 403, "lacks the scope"),
        (Issuer::new("1", 3).token(json!({})), 401, "signature"),
        (sign(Algorithm::HS256, "1", &secret, json!({})), 401, "signature"),
        (sign(Algorithm::HS256, "shared", &secret, json!({})), 401, "does not list its key"),
        (next.token(json!({})), 401, "does not list its key"),
    ] {
        let reply = service.bearer(&token).list();
        assert!(reply.status == status && reply.body.contains(cause), "{cause}: {}", reply.body);
    }

    *keys.lock().unwrap() = json!({"keys": [next.public()]});
    eventually(|| service.bearer(&next.token(json!({}))).list().status == 200);
    assert_eq!(service.bearer(&issuer.token(json!({}))).list().status, 401);
    // A token need not say which key signed it.
    for (secret, status) in [(2, 200), (1, 401)] {
        assert_eq!(service.bearer(&Issuer::new("", secret).token(json!({}))).list().status, status);
    }
}
