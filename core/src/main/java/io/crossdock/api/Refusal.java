package io.crossdock.api;

/** An expected "no", with a text that tells the user what to change. Any other exception is a bug. */
public final class Refusal extends RuntimeException implements Outcome {
    private static final long serialVersionUID = 1;

    private final Reason reason;

    public Refusal(Reason reason, String detail) {
        super(detail, null, false, false);
        this.reason = reason;
    }

    public static Refusal invalid(String detail) {
        return new Refusal(Reason.INVALID, detail);
    }

    public static Refusal notFound(String detail) {
        return new Refusal(Reason.NOT_FOUND, detail);
    }

    public static Refusal tooLarge(String detail) {
        return new Refusal(Reason.TOO_LARGE, detail);
    }

    public static Refusal conflict(String detail) {
        return new Refusal(Reason.CONFLICT, detail);
    }

    public static Refusal unavailable(String detail) {
        return new Refusal(Reason.UNAVAILABLE, detail);
    }

    public static Refusal busy(String detail) {
        return new Refusal(Reason.BUSY, detail);
    }

    public static Refusal gone(String detail) {
        return new Refusal(Reason.GONE, detail);
    }

    public static Refusal forbidden(String detail) {
        return new Refusal(Reason.FORBIDDEN, detail);
    }

    public static Refusal unsupported(String detail) {
        return new Refusal(Reason.UNSUPPORTED, detail);
    }

    public static Refusal badLogin(String detail) {
        return new Refusal(Reason.BAD_LOGIN, detail);
    }

    /** The failure of a future as a refusal; anything unexpected reads as unavailable. */
    public static Refusal from(Throwable failure) {
        return failure instanceof Refusal refusal
                ? refusal
                : new Refusal(Reason.UNAVAILABLE, "the broker failed: " + failure);
    }

    /** Whether a check ends without throwing a refusal. */
    public static boolean passes(Runnable check) {
        try {
            check.run();
            return true;
        } catch (Refusal refused) {
            return false;
        }
    }

    public Reason reason() {
        return reason;
    }

    public String detail() {
        return String.valueOf(getMessage());
    }

    /** The same, with a place before its text. */
    public Refusal within(String place) {
        return new Refusal(reason, place + ": " + detail());
    }
}
