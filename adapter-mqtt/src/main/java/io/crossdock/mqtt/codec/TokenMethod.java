package io.crossdock.mqtt.codec;

import org.jspecify.annotations.Nullable;

/** The one method of enhanced authentication (4.12). Its data is a token, and it takes a single step. */
public final class TokenMethod {
    public static final String NAME = "OAUTH2-JWT";

    private TokenMethod() {}

    /** The token of a CONNECT or an AUTH, or null if it names no method. Throws a violation for any other method. */
    public static byte @Nullable [] token(PacketProperties properties) {
        String method = properties.string(PropertyId.AUTHENTICATION_METHOD);
        if (method == null) {
            return null;
        }
        if (!method.equals(NAME)) {
            throw new Violation(ReasonCode.BAD_AUTHENTICATION_METHOD, "the only authentication method is " + NAME);
        }
        byte[] token = properties.binary(PropertyId.AUTHENTICATION_DATA);
        if (token == null || token.length == 0) {
            throw new Violation(ReasonCode.NOT_AUTHORIZED, NAME + " needs a token as its authentication data");
        }
        return token;
    }
}
