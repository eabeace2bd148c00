package io.crossdock.core.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Client;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Session;
import io.crossdock.api.admin.PasswordHash;
import io.vertx.core.Future;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The two steps of SCRAM (RFC 5802, section 5), without channel binding. */
final class ScramExchange implements Scram {
    private static final Pattern FIRST = Pattern.compile(
            "(?<header>[ny],(?:a=(?<actAs>[^,]*))?,)(?<bare>n=(?<user>[^,]+),r=(?<nonce>[^,]+)(?:,.*)?)");
    private static final Pattern LAST =
            Pattern.compile("(?<signed>c=(?<header>[^,]+),r=(?<nonce>[^,]+)(?:,.*)?),p=(?<proof>[^,]+)");
    private static final int MAX_MESSAGE_BYTES = 4_096;

    private record Challenge(
            LoginName name,
            String header,
            String nonce,
            String transcript,
            PasswordHash.Verifier verifier,
            Identity identity) {}

    private final Logins logins;
    private final Permissions permissions;
    private final Loop loop;
    private final Client client;
    private final int bits;
    private final BiFunction<Identity, LoginName, Future<Session>> admit;
    private @Nullable Challenge challenge;

    ScramExchange(
            Logins logins,
            Permissions permissions,
            Loop loop,
            Client client,
            int bits,
            BiFunction<Identity, LoginName, Future<Session>> admit) {
        this.logins = logins;
        this.permissions = permissions;
        this.loop = loop;
        this.client = client;
        this.bits = bits;
        this.admit = admit;
    }

    @Override
    public Future<Step> next(byte[] message) {
        Challenge sent = challenge;
        challenge = null;
        Matcher parts = (sent == null ? FIRST : LAST)
                .matcher(message.length > MAX_MESSAGE_BYTES ? "" : new String(message, UTF_8));
        if (!parts.matches()
                || (sent == null
                        && parts.group("actAs") != null
                        && !parts.group("actAs").equals(parts.group("user")))) {
            return Future.failedFuture(
                    Refusal.badLogin("the SCRAM message is malformed, or asks to act as another user"));
        }
        return sent == null ? challenge(parts) : finish(sent, parts);
    }

    private Future<Step> challenge(Matcher first) {
        LoginName name =
                permissions.split(first.group("user").replace("=2C", ",").replace("=3D", "="));
        String user = requireNonNull(name.user());
        Identity identity = logins.byPassword(user, "SCRAM", logins.storedHash(user));
        return logins.verifier(loop, user, bits).map(verifier -> {
            String nonce = first.group("nonce") + UUID.randomUUID().toString().replace("-", "");
            String answer = "r=" + nonce + ",s=" + base64(verifier.salt()) + ",i=" + verifier.iterations();
            challenge = new Challenge(
                    name, first.group("header"), nonce, first.group("bare") + "," + answer, verifier, identity);
            return new Step(answer.getBytes(UTF_8), null);
        });
    }

    private Future<Step> finish(Challenge sent, Matcher last) {
        String transcript = sent.transcript() + "," + last.group("signed");
        // Older versions of librdkafka repeat their own nonce before the whole one.
        boolean ours = last.group("nonce").endsWith(sent.nonce())
                && last.group("header").equals(base64(sent.header().getBytes(UTF_8)));
        Supplier<Future<Identity>> check = () -> ours && proves(sent.verifier(), transcript, last.group("proof"))
                ? Future.succeededFuture(sent.identity())
                : Future.failedFuture(Logins.wrong());
        return logins.attempt(loop, client, sent.name().user(), check).compose(identity -> {
            byte[] signature = PasswordHash.hmac(bits, sent.verifier().serverKey(), transcript);
            return admit.apply(identity, sent.name())
                    .map(session -> new Step(("v=" + base64(signature)).getBytes(UTF_8), session));
        });
    }

    private boolean proves(PasswordHash.Verifier verifier, String transcript, String proof) {
        byte[] clientKey;
        try {
            clientKey = Base64.getDecoder().decode(proof);
        } catch (IllegalArgumentException malformed) {
            return false;
        }
        byte[] signature = PasswordHash.hmac(bits, verifier.storedKey(), transcript);
        for (int i = 0; i < Math.min(clientKey.length, signature.length); i++) {
            clientKey[i] ^= signature[i];
        }
        return MessageDigest.isEqual(PasswordHash.digest(bits, clientKey), verifier.storedKey());
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }
}
