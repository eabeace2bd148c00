package io.crossdock.mqtt.codec;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Refusal;

/** A client's mistake for which MQTT has a reason code. */
public final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ReasonCode code;
    private final CloseReason closeReason;

    public Violation(ReasonCode code, String detail) {
        this(code, CloseReason.REFUSED, detail);
    }

    Violation(ReasonCode code, CloseReason closeReason, String detail) {
        super(detail, null, false, false);
        this.closeReason = closeReason;
        this.code = code;
    }

    static Violation malformed(String detail) {
        return new Violation(ReasonCode.MALFORMED_PACKET, detail);
    }

    public static Violation protocolError(String detail) {
        return new Violation(ReasonCode.PROTOCOL_ERROR, detail);
    }

    /** What to tell the client about any failure. */
    public static String detail(Throwable failure) {
        return failure instanceof Violation
                ? String.valueOf(failure.getMessage())
                : Refusal.from(failure).detail();
    }

    public ReasonCode code() {
        return code;
    }

    public static CloseReason closeReason(Throwable failure) {
        return failure instanceof Violation violation ? violation.closeReason : CloseReason.of(Refusal.from(failure));
    }
}
