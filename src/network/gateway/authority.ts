// The certificate authority with which the gateway ends programs' TLS. Its key lives in this thread's memory alone.
import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type * as X509 from "@peculiar/asn1-x509";
import { RealDate, realNow } from "../../clock/machine.ts";
import { requireLazily } from "../../shared/lazy.ts";

const DAY_MS = 86_400_000;
const ECDSA_WITH_SHA256 = "1.2.840.10045.4.3.2";
const COMMON_NAME = "2.5.4.3";

interface Identity {
  name: string;
  publicKey: KeyObject;
  privateKey: KeyObject;
}

let authority: (Identity & { certificate: string }) | undefined;

/** The authority's certificate, as PEM. */
export function authorityCertificate(): string {
  if (!authority) {
    const identity = newIdentity(`Retread ${randomBytes(6).toString("hex")}`);
    authority = { ...identity, certificate: issue(identity, identity) };
  }
  return authority.certificate;
}

/** What a TLS server needs in order to stand in for `host`, as PEM. */
export function credentialsFor(host: string): { key: string; cert: string } {
  authorityCertificate();
  const server = newIdentity("Retread gateway");
  return {
    key: String(server.privateKey.export({ type: "pkcs8", format: "pem" })),
    cert: issue(server, authority!, host),
  };
}

function newIdentity(name: string): Identity {
  return { name, ...generateKeyPairSync("ec", { namedCurve: "P-256" }) };
}

/** A certificate for `host`, or without one for an authority. `spawn` cannot wait, so this is synchronous. */
function issue(subject: Identity, issuer: Identity, host?: string): string {
  const x509 = requireLazily<typeof X509>("@peculiar/asn1-x509");
  const { AsnConvert, OctetString } = requireLazily<typeof import("@peculiar/asn1-schema")>("@peculiar/asn1-schema");
  const keyOf = ({ publicKey }: Identity): Buffer => publicKey.export({ type: "spki", format: "der" });
  const idOf = (identity: Identity): Buffer => createHash("sha256").update(keyOf(identity)).digest().subarray(0, 20);
  const nameOf = ({ name }: Identity): X509.Name => {
    const value = new x509.AttributeValue({ utf8String: name });
    return new x509.Name([
      new x509.RelativeDistinguishedName([new x509.AttributeTypeAndValue({ type: COMMON_NAME, value })]),
    ]);
  };
  const extension = (extnID: string, value: object, critical = false): X509.Extension =>
    new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });

  // Python 3.13 and later insist on the key identifiers and the key usage.
  const { keyCertSign, digitalSignature } = x509.KeyUsageFlags;
  const extensions = new x509.Extensions([
    extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: !host }), true),
    extension(x509.id_ce_keyUsage, new x509.KeyUsage(host ? digitalSignature : keyCertSign), true),
    extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(idOf(subject))),
    extension(
      x509.id_ce_authorityKeyIdentifier,
      new x509.AuthorityKeyIdentifier({ keyIdentifier: new x509.KeyIdentifier(idOf(issuer)) }),
    ),
  ]);
  if (host) {
    const name = new x509.GeneralName(isIP(host) ? { iPAddress: host } : { dNSName: host });
    extensions.push(
      extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName([name])),
      extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth])),
    );
  }
  const signatureAlgorithm = new x509.AlgorithmIdentifier({ algorithm: ECDSA_WITH_SHA256 });
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
    signature: signatureAlgorithm,
    issuer: nameOf(issuer),
    subject: nameOf(subject),
    validity: new x509.Validity({
      notBefore: new RealDate(realNow() - DAY_MS),
      notAfter: new RealDate(realNow() + 30 * DAY_MS),
    }),
    subjectPublicKeyInfo: AsnConvert.parse(keyOf(subject), x509.SubjectPublicKeyInfo),
    extensions,
  });
  const signed = sign("sha256", Buffer.from(AsnConvert.serialize(tbsCertificate)), issuer.privateKey);
  const certificate = new x509.Certificate({
    tbsCertificate,
    signatureAlgorithm,
    signatureValue: Uint8Array.from(signed).buffer,
  });
  return new X509Certificate(Buffer.from(AsnConvert.serialize(certificate))).toString();
}
