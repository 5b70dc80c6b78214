import type { Socket } from "node:net";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import { authorityOf } from "../hosts.ts";
import type { Address } from "../types.ts";
import { credentialsFor } from "./authority.ts";
import type { Connection } from "./types.ts";

const contexts = new Map<string, SecureContext>();

function contextFor(host: string): SecureContext {
  return contexts.get(host) ?? contexts.set(host, createSecureContext(credentialsFor(host))).get(host)!;
}

/** Takes the server's part in a program's TLS handshake. Fails the case if the program turns the certificate down. */
export function endTls(socket: Socket, connection: Connection): Promise<TLSSocket> {
  const target = connection.target!;
  const secured = new TLSSocket(socket, {
    isServer: true,
    secureContext: contextFor(target.host),
    SNICallback: (name, done) => done(null, contextFor(name)),
    ALPNCallback: ({ protocols }) => (protocols.includes("http/1.1") ? "http/1.1" : protocols[0]),
  });
  return new Promise((resolve, reject) => {
    let hasSpoken = false;
    // A client that pins a key completes the handshake, and only then hangs up.
    const onEnd = (): void => {
      if (!hasSpoken && secured.bytesWritten === 0) connection.network().refuse(target, pinned(target));
      hasSpoken = true;
      reject(new Error(pinned(target)));
      secured.destroy();
    };
    secured.on("error", onEnd).once("close", onEnd);
    secured.once("secure", () => {
      resolve(secured);
      secured.once("readable", () => (hasSpoken = secured.bytesRead > 0));
    });
  });
}

function pinned(target: Address): string {
  return (
    `A program's connection to ${authorityOf(target)} was refused: it pins its certificate or trusts only its own list of ` +
    "authorities, and Retread can record HTTPS only with a certificate of its own.\n" +
    "Take the pin off under test. Name a private authority in SSL_CERT_FILE, or for Node in the ca option, and not in a flag such as --cacert."
  );
}
