package io.crossdock.amqp.v10.codec;

import org.apache.qpid.protonj2.types.Symbol;

/** A client's mistake that leaves nothing narrower than the connection to close. */
public final class ProtocolError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String condition;

    public ProtocolError(Symbol condition, String description) {
        super(description, null, false, false);
        this.condition = condition.toString();
    }

    public Symbol condition() {
        return Symbol.valueOf(condition);
    }

    public String description() {
        return String.valueOf(getMessage());
    }
}
