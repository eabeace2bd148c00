package io.crossdock.core.broker.reply;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Digests;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a reply token says. It is all in the token, so any node follows it and nothing is stored for a request. Requests
 * of one requester share a token for an hour, since a Kafka producer looks up each new topic before it sends.
 *
 * <p>The id is URL-safe Base64 of: flags and the id's form, the expiry in minutes, the partition, the kind of address, its
 * name, and 12 bytes of HMAC-SHA256 over all that. A lender that is needed stands before the name, after its length. The
 * kind is in lower case if the id of a namespace follows it.
 *
 * @param lender null if the requester may not send to the target, so that the responder needs that right itself
 * @param creates whether the target was still to be created by its first use, rather than deleted since
 * @param bareId whether the ids lack the {@code ID:} that JMS puts before a message id
 */
record ReplyToken(
        long namespace,
        Address target,
        int partition,
        IdForm form,
        @Nullable Lender lender,
        boolean creates,
        boolean bareId,
        long expiresAtMillis) {
    private static final int MAC_BYTES = 12;
    private static final int HEAD_BYTES = 8;
    private static final int MAX_CHARS = 249;
    private static final int GRANTED = 0x10;
    private static final int BARE_ID = 0x20;
    private static final int CREATES = 0x40;
    private static final int NAMES_LENDER = 0x80;
    private static final long MINUTE_MILLIS = 60_000;
    private static final String JMS_PREFIX = "ID:";

    /** How the requester's id became text. Stored by index. */
    enum IdForm {
        TEXT,
        UTF8,
        BASE64,
        UUID,
        LONG
    }

    static ReplyToken of(
            long namespace,
            Content request,
            Address target,
            int partition,
            @Nullable Lender lender,
            boolean creates,
            long expiresAtMillis) {
        Object id = request.correlationId() != null ? request.correlationId() : request.messageId();
        IdForm form = id instanceof byte[] bytes
                ? (Text.looksLikeText(bytes) ? IdForm.UTF8 : IdForm.BASE64)
                : id instanceof UUID ? IdForm.UUID : id instanceof Long ? IdForm.LONG : IdForm.TEXT;
        boolean bareId = !Values.text(id).startsWith(JMS_PREFIX)
                && !Values.text(request.messageId()).startsWith(JMS_PREFIX);
        return new ReplyToken(namespace, target, partition, form, lender, creates, bareId, expiresAtMillis);
    }

    /** Null if the address is too long for the name of a Kafka topic. If only the lender does not fit, it lends nothing. */
    @Nullable
    String sign(byte[] key) {
        String token = sign(key, lender);
        return token != null ? token : sign(key, null);
    }

    @SuppressWarnings("EnumOrdinal")
    private @Nullable String sign(byte[] key, @Nullable Lender named) {
        byte[] who = named == null ? new byte[0] : named.bytes();
        int flags = form.ordinal()
                | (named != null ? GRANTED : 0)
                | (who.length > 0 ? NAMES_LENDER : 0)
                | (creates ? CREATES : 0)
                | (bareId ? BARE_ID : 0);
        byte[] name = (target instanceof Address.Exchange exchange ? exchange.path() : target.name()).getBytes(UTF_8);
        int kind = target instanceof Topic
                ? 'T'
                : target instanceof Address.Queue ? 'Q' : target instanceof Address.Log ? 'L' : 'S';
        ByteBuffer out = ByteBuffer.allocate(HEAD_BYTES
                        + (namespace == 0 ? 0 : Long.BYTES)
                        + (who.length > 0 ? 1 + who.length : 0)
                        + name.length
                        + MAC_BYTES)
                .put((byte) flags)
                .putInt((int) Math.min(Integer.MAX_VALUE, expiresAtMillis / MINUTE_MILLIS))
                .putShort((short) partition)
                .put((byte) (namespace == 0 ? kind : Character.toLowerCase(kind)));
        if (namespace != 0) {
            out.putLong(namespace);
        }
        if (who.length > 0) {
            out.put((byte) who.length).put(who);
        }
        out.put(name);
        out.put(mac(key, out.array()));
        String token =
                ReplyTokens.PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(out.array());
        return token.length() <= MAX_CHARS ? token : null;
    }

    /** Throws a refusal unless this key signed it. */
    static ReplyToken verify(String token, byte @Nullable [] key) {
        byte[] bytes = decoded(token.substring(ReplyTokens.PREFIX.length()));
        int end = bytes.length - MAC_BYTES;
        if (key == null
                || end <= HEAD_BYTES
                || !MessageDigest.isEqual(mac(key, bytes), Arrays.copyOfRange(bytes, end, bytes.length))) {
            throw notOurs(token);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int flags = in.get();
        long expiresAtMillis = in.getInt() * MINUTE_MILLIS;
        int partition = in.getShort();
        int kind = in.get();
        long namespace = Character.isLowerCase(kind) ? in.getLong() : 0;
        byte[] who = new byte[(flags & NAMES_LENDER) != 0 ? in.get() & 0xff : 0];
        in.get(who);
        String name = new String(bytes, in.position(), end - in.position(), UTF_8);
        Address target = switch (Character.toUpperCase(kind)) {
            case 'T' -> Topic.of(name);
            case 'Q' -> new Address.Queue(name);
            case 'L' -> new Address.Log(name);
            default -> Address.Exchange.parse(name);
        };
        IdForm form = IdForm.values()[flags & 0xf];
        Lender lender = (flags & GRANTED) != 0 ? Lender.read(new String(who, UTF_8)) : null;
        return new ReplyToken(
                namespace,
                target,
                partition,
                form,
                lender,
                (flags & CREATES) != 0,
                (flags & BARE_ID) != 0,
                expiresAtMillis);
    }

    static Refusal notOurs(String token) {
        return Refusal.forbidden(Text.quote(token) + " is not a reply address that this broker gave out");
    }

    /** The id that a responder echoed, as the requester wrote it. One that cannot be the requester's stays as it is. */
    @Nullable
    Object restore(@Nullable Object echoed) {
        if (echoed == null || (echoed instanceof byte[] bytes && !Text.looksLikeText(bytes))) {
            return echoed;
        }
        String text = Values.text(echoed);
        text = bareId && text.startsWith(JMS_PREFIX) ? text.substring(JMS_PREFIX.length()) : text;
        try {
            return switch (form) {
                case TEXT -> text;
                case UTF8 -> text.getBytes(UTF_8);
                case BASE64 -> Base64.getDecoder().decode(text);
                case UUID -> UUID.fromString(text);
                case LONG -> Long.valueOf(text);
            };
        } catch (IllegalArgumentException another) {
            return echoed;
        }
    }

    private static byte[] decoded(String id) {
        try {
            return Base64.getUrlDecoder().decode(id);
        } catch (IllegalArgumentException malformed) {
            return new byte[0];
        }
    }

    /** The HMAC of all but the token's last bytes, which are its place. */
    private static byte[] mac(byte[] key, byte[] token) {
        return Arrays.copyOf(Digests.hmac(key, Arrays.copyOf(token, token.length - MAC_BYTES)), MAC_BYTES);
    }
}
