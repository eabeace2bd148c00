package io.crossdock.amqp.v10.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Connector;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import java.util.Map;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Translates refusals into AMQP's error conditions. */
public final class Errors {
    private static final Logger LOG = LoggerFactory.getLogger(Errors.class);

    /** So that an error fits the smallest frame that a client may ask for, 512 bytes. */
    private static final int MAX_DESCRIPTION_BYTES = 380;

    private Errors() {}

    public static ErrorCondition of(Symbol condition, String description) {
        byte[] utf8 = description.getBytes(UTF_8);
        return new ErrorCondition(
                condition,
                utf8.length <= MAX_DESCRIPTION_BYTES
                        ? description
                        : new String(utf8, 0, MAX_DESCRIPTION_BYTES, UTF_8) + "...");
    }

    public static ErrorCondition of(Throwable failure) {
        if (!(failure instanceof Refusal)) {
            LOG.error("An AMQP 1.0 request failed", failure);
        }
        Refusal refusal = Refusal.from(failure);
        Symbol condition = switch (refusal.reason()) {
            case INVALID, OUT_OF_RANGE -> AmqpError.INVALID_FIELD;
            case BAD_LOGIN, FORBIDDEN -> AmqpError.UNAUTHORIZED_ACCESS;
            case NOT_FOUND -> AmqpError.NOT_FOUND;
            case CONFLICT -> AmqpError.RESOURCE_LOCKED;
            case TOO_LARGE, FULL, BUSY -> AmqpError.RESOURCE_LIMIT_EXCEEDED;
            case GONE -> AmqpError.RESOURCE_DELETED;
            case UNAVAILABLE -> AmqpError.INTERNAL_ERROR;
            case UNSUPPORTED -> AmqpError.NOT_IMPLEMENTED;
        };
        ErrorCondition error = of(condition, refusal.detail());
        return refusal.reason() == Reason.TOO_LARGE
                ? new ErrorCondition(
                        condition, error.getDescription(), Map.of(Symbol.valueOf(Connector.TOO_LARGE_MARK), true))
                : error;
    }

    /** As {@link #of(Throwable)}, but reports an invalid value as a decode error. */
    public static ErrorCondition ofDecoding(Refusal refusal) {
        return refusal.reason() == Reason.INVALID ? of(AmqpError.DECODE_ERROR, refusal.detail()) : of(refusal);
    }

    public static String describe(ErrorCondition error) {
        return error.getCondition() + (error.getDescription() == null ? "" : ": " + error.getDescription());
    }
}
