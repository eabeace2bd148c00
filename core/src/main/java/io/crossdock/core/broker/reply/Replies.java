package io.crossdock.core.broker.reply;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.GatewaySettings;
import io.crossdock.core.broker.security.Site;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.codec.RecordFields;
import org.jspecify.annotations.Nullable;

/** Gives requests their reply tokens, and readdresses the replies. Any loop may call it. */
public final class Replies {
    private static final long HOUR_MILLIS = 3_600_000;

    /** Tells whether a requester may send to its reply address. */
    @FunctionalInterface
    public interface Requester {
        /** Returns null if the requester may not send there. */
        @Nullable
        Lender lenderFor(Address replyTo);
    }

    private final Catalog catalog;
    private final Destinations destinations;
    private final long lifetimeMillis;
    private volatile byte @Nullable [] key;

    public Replies(Destinations destinations, Settings settings) {
        this.destinations = destinations;
        this.catalog = destinations.definitions().catalog();
        this.lifetimeMillis = settings.get(GatewaySettings.REPLY_LIFETIME).toMillis();
    }

    private byte @Nullable [] key() {
        if (key == null) {
            Site site = Site.of(catalog);
            key = site == null ? null : site.key();
        }
        return key;
    }

    /** A message that cannot have a token keeps its plain address. */
    public Message withToken(Message message, Requester requester, long nowMillis) {
        byte[] secret = message.isRequest() && message.replyToken() == null ? key() : null;
        if (secret == null) {
            return message;
        }
        Content request;
        try {
            request = message.sentContent();
        } catch (Refusal unreadable) {
            return message;
        }
        Address target = request.replyTo();
        if (target == null || ReplyTokens.in(target) != null) {
            return message;
        }
        // Rounded up, by no more than a tenth of the lifetime, so that requests share a token.
        long stepMillis = Math.max(1, Math.min(HOUR_MILLIS, lifetimeMillis / 10) / 60_000) * 60_000;
        long expiry = Math.min(Long.MAX_VALUE / 2, Math.max(nowMillis, message.deliverAtMillis())) + lifetimeMillis;
        var partition = RecordFields.replyPartition(request);
        long roundedMillis = (expiry / stepMillis + 1) * stepMillis;
        String token = ReplyToken.of(
                        catalog.id(),
                        request,
                        target,
                        partition,
                        requester.lenderFor(target),
                        isUnborn(target),
                        roundedMillis)
                .sign(secret);
        return token == null ? message : message.toBuilder().replyToken(token).build();
    }

    private boolean isUnborn(Address target) {
        return !catalog.exists(target)
                && !(target instanceof Address.Exchange)
                && !Destinations.isReserved(target.name());
    }

    /** Throws a refusal for a forged token. */
    ReplyToken verify(String token) {
        return ReplyToken.verify(token, key());
    }

    /** The reply as its requester gets it, or null if the token has expired or the requester's queue is gone. */
    @Nullable
    Message readdress(Message reply, ReplyToken known, long nowMillis) {
        if (known.expiresAtMillis() <= nowMillis || !(known.creates() || destinations.exists(known.target()))) {
            return null;
        }
        Content content = reply.sentContent();
        return reply.toBuilder(content.withIds(content.messageId(), known.restore(content.correlationId())))
                .address(known.target())
                .via(null)
                .partition(known.partition())
                .retain(false)
                .build();
    }
}
