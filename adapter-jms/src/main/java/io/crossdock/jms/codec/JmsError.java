package io.crossdock.jms.codec;

import io.crossdock.api.Refusal;
import javax.transaction.xa.XAException;

/** A refusal as the exception that a client throws for it. Only the class's name and the text travel. */
public final class JmsError extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** A name without a package is one of the JMS API's. */
    private final String type;

    public JmsError(String type, String text) {
        super(text, null, false, false);
        this.type = type;
    }

    public static JmsError from(Throwable failure) {
        if (failure instanceof JmsError error) {
            return error;
        }
        Refusal refusal = Refusal.from(failure);
        String type = switch (refusal.reason()) {
            case NOT_FOUND, GONE -> "InvalidDestinationException";
            case FORBIDDEN -> "JMSSecurityException";
            // On this one the client stops reconnecting, and it wraps it in the JMS exception.
            case BAD_LOGIN -> SecurityException.class.getName();
            case FULL, BUSY, TOO_LARGE -> "ResourceAllocationException";
            default -> "JMSException";
        };
        return new JmsError(type, refusal.detail());
    }

    public static JmsError invalidDestination(String text) {
        return new JmsError("InvalidDestinationException", text);
    }

    public static JmsError illegalState(String text) {
        return new JmsError("IllegalStateException", text);
    }

    public static Refusal unsupported(String feature) {
        return Refusal.unsupported("Crossdock does not support " + feature);
    }

    /** The client reads the code from the end of the text. */
    public static JmsError xa(int code, String text) {
        return new JmsError(XAException.class.getName(), text + ". xaErrorCode:" + code);
    }

    String className(String jmsPackage) {
        return type.contains(".") ? type : jmsPackage + "." + type;
    }

    public String text() {
        return String.valueOf(getMessage());
    }
}
