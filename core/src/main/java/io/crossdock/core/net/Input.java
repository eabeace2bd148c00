package io.crossdock.core.net;

import io.crossdock.api.ConnectionHandler;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.jspecify.annotations.Nullable;

/** What has been read and not yet consumed. Whole frames are parsed in Netty's own buffer, and only a rest is copied. */
final class Input {
    private @Nullable ByteBuf unread;
    private boolean shared;

    /** Takes the buffer over. */
    void add(ByteBuf bytes, ByteBufAllocator allocator) {
        ByteBuf rest = unread;
        if (rest == null) {
            unread = bytes;
            shared = true;
            return;
        }
        int needed = rest.readableBytes() + bytes.readableBytes();
        if (shared || rest.writableBytes() < bytes.readableBytes()) {
            // Doubling keeps the copying of a large frame linear.
            ByteBuf larger = allocator.ioBuffer(needed + rest.readableBytes()).writeBytes(rest);
            rest.release();
            rest = larger;
            unread = larger;
            shared = false;
        }
        rest.writeBytes(bytes);
        bytes.release();
    }

    void offerTo(ConnectionHandler handler) {
        ByteBuf bytes = unread;
        if (bytes != null) {
            handler.received(bytes);
            if (!bytes.isReadable()) {
                discard();
            }
        }
    }

    int unreadBytes() {
        return unread == null ? 0 : unread.readableBytes();
    }

    void discard() {
        if (unread != null) {
            unread.release();
            unread = null;
        }
    }
}
