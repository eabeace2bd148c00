package io.crossdock.core.broker.reply;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The requester on whose right to send the responder relies. A reply token works only while the requester has that
 * right.
 */
public record Lender(String principal, String clientId) {
    /** For an address that needs no role, so that there is nothing to take away. */
    public static final Lender NOT_NEEDED = new Lender("", "");

    static Lender read(String text) {
        String[] parts = text.split("\0", 2);
        return new Lender(parts[0], parts.length > 1 ? parts[1] : "");
    }

    byte[] bytes() {
        return (clientId.isEmpty() ? principal : principal + "\0" + clientId).getBytes(UTF_8);
    }
}
