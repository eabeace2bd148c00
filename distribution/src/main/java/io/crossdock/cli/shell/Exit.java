package io.crossdock.cli.shell;

/** How a command ends. Scripts rely on these numbers. */
public enum Exit {
    OK(0),
    FAILED(1),
    USAGE(2),
    UNREACHABLE(3),
    DENIED(4),
    NOT_FOUND(5),
    BUSY(6),
    NO_REPLY(7);

    private final int code;

    Exit(int code) {
        this.code = code;
    }

    public int code() {
        return code;
    }
}
