package io.crossdock.amqp.v091.codec;

import io.crossdock.api.Refusal;
import org.jspecify.annotations.Nullable;

/** Closes a channel or the connection, as its code says. */
public final class AmqpError extends RuntimeException {
    private static final long serialVersionUID = 1;

    public final ReplyCode code;

    AmqpError(ReplyCode code, String detail) {
        super(code + " - " + detail, null, false, false);
        this.code = code;
    }

    public static AmqpError from(Throwable failure) {
        if (failure instanceof AmqpError error) {
            return error;
        }
        Refusal refusal = Refusal.from(failure);
        ReplyCode code = switch (refusal.reason()) {
            case BAD_LOGIN, FORBIDDEN -> ReplyCode.ACCESS_REFUSED;
            case NOT_FOUND, GONE -> ReplyCode.NOT_FOUND;
            case BUSY -> ReplyCode.RESOURCE_ERROR;
            case UNSUPPORTED -> ReplyCode.NOT_IMPLEMENTED;
            case UNAVAILABLE -> ReplyCode.INTERNAL_ERROR;
            default -> ReplyCode.PRECONDITION_FAILED;
        };
        return code.error(refusal.detail());
    }

    /** The {@code close} that reports it. */
    public Method asClose(MethodType close, @Nullable MethodType cause) {
        int methodId = cause == null ? 0 : cause.id;
        return close.with(code.number, String.valueOf(getMessage()), methodId >>> 16, methodId & 0xffff);
    }
}
