package io.crossdock.amqp.v10;

import org.apache.qpid.protonj2.types.Symbol;

/** A client's mistake that leaves nothing narrower than the connection to close. */
final class ProtocolError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String condition;

    ProtocolError(Symbol condition, String description) {
        super(description, null, false, false);
        this.condition = condition.toString();
    }

    Symbol condition() {
        return Symbol.valueOf(condition);
    }

    String description() {
        return String.valueOf(getMessage());
    }
}
