package io.crossdock.api.kit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;

/** A SASL PLAIN response (RFC 4616): the user to act for, the user and the password, with a zero byte between each. */
public record PlainLogin(String user, byte[] password) {
    /** Refuses one that is malformed, or that asks to act for another user. */
    public static PlainLogin parse(byte[] response) {
        // One character for each byte, so that a password that is not text stays as it is.
        String[] parts = new String(response, ISO_8859_1).split("\0", 4);
        if (parts.length != 3) {
            throw Refusal.badLogin("a PLAIN response must be a user and a password, each after a zero byte");
        }
        if (!parts[0].isEmpty() && !parts[0].equals(parts[1])) {
            throw Refusal.badLogin("a user cannot act for another");
        }
        return new PlainLogin(new String(parts[1].getBytes(ISO_8859_1), UTF_8), parts[2].getBytes(ISO_8859_1));
    }
}
