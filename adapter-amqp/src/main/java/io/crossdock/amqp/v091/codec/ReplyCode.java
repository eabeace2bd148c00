package io.crossdock.amqp.v091.codec;

/** Why a channel or connection closes. */
public enum ReplyCode {
    NO_ROUTE(312),
    CONNECTION_FORCED(320),
    ACCESS_REFUSED(403),
    NOT_FOUND(404),
    RESOURCE_LOCKED(405),
    PRECONDITION_FAILED(406),
    FRAME_ERROR(501),
    SYNTAX_ERROR(502),
    COMMAND_INVALID(503),
    CHANNEL_ERROR(504),
    UNEXPECTED_FRAME(505),
    RESOURCE_ERROR(506),
    NOT_ALLOWED(530),
    NOT_IMPLEMENTED(540),
    INTERNAL_ERROR(541);

    public final int number;

    ReplyCode(int number) {
        this.number = number;
    }

    public boolean closesConnection() {
        return number >= FRAME_ERROR.number;
    }

    public AmqpError error(String detail) {
        return new AmqpError(this, detail);
    }
}
