package io.crossdock.core.engine.catalog;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;

/**
 * Who made a queue, a log or a binding. Its later work, such as dead-lettering, is done as this user.
 *
 * @param user a session's principal
 * @param incarnation the incarnation of the session's node; a temporary queue is deleted when that ends
 */
public record Owner(String user, String clientId, String protocol, long incarnation) {
    public static Owner read(ByteBuf in) {
        return new Owner(Binary.readText(in), Binary.readText(in), Binary.readText(in), Binary.readNumber(in));
    }

    public void write(ByteBuf out) {
        Binary.writeText(out, user);
        Binary.writeText(out, clientId);
        Binary.writeText(out, protocol);
        Binary.writeNumber(out, incarnation);
    }
}
