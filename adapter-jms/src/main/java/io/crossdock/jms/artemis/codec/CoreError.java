package io.crossdock.jms.artemis.codec;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import javax.transaction.xa.XAException;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQExceptionType;

/** A refusal for which the client has an exception of its own. */
public final class CoreError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ActiveMQExceptionType type;
    private final int xaCode;

    public CoreError(ActiveMQExceptionType type, String text) {
        this(type, 0, text);
    }

    private CoreError(ActiveMQExceptionType type, int xaCode, String text) {
        super(text, null, false, false);
        this.type = type;
        this.xaCode = xaCode;
    }

    public static CoreError xa(int code, String text) {
        return new CoreError(ActiveMQExceptionType.ILLEGAL_STATE, code, text);
    }

    public static CoreError from(Throwable failure) {
        if (failure instanceof CoreError error) {
            return error;
        }
        Refusal refusal = Refusal.from(failure);
        ActiveMQExceptionType type = switch (refusal.reason()) {
            case NOT_FOUND, GONE -> ActiveMQExceptionType.QUEUE_DOES_NOT_EXIST;
            case FORBIDDEN, BAD_LOGIN -> ActiveMQExceptionType.SECURITY_EXCEPTION;
            case FULL, BUSY, TOO_LARGE -> ActiveMQExceptionType.ADDRESS_FULL;
            case CONFLICT -> ActiveMQExceptionType.ILLEGAL_STATE;
            default -> ActiveMQExceptionType.INTERNAL_ERROR;
        };
        return new CoreError(type, XAException.XAER_RMFAIL, refusal.detail());
    }

    /** A commit that failed. Only a broker that is unavailable leaves its outcome open. */
    public static CoreError ofCommit(Throwable failure) {
        Refusal why = Refusal.from(failure);
        return why.reason() == Reason.UNAVAILABLE
                ? new CoreError(
                        ActiveMQExceptionType.TRANSACTION_OUTCOME_UNKNOWN,
                        XAException.XAER_RMFAIL,
                        "the outcome of the transaction is unknown: " + why.detail())
                : new CoreError(
                        ActiveMQExceptionType.TRANSACTION_ROLLED_BACK,
                        XAException.XA_RBOTHER,
                        "the transaction was rolled back: " + why.detail());
    }

    public ActiveMQException exception() {
        return new ActiveMQException(type, text());
    }

    public int xaCode() {
        return xaCode;
    }

    public String text() {
        return String.valueOf(getMessage());
    }
}
