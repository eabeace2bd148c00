package io.crossdock.core.broker.config;

import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSettings;
import java.time.Duration;
import java.util.List;

/** The settings of logins, tokens and TLS. */
public final class SecuritySettings {
    /** Whether a client shows a certificate. */
    public enum ClientCertificates {
        OPTIONAL,
        REQUIRED
    }

    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Integer> ITERATIONS = GROUP.integer(
            "security.passwordIterations",
            PasswordHash.DEFAULT_ITERATIONS,
            PasswordHash.MIN_ITERATIONS,
            PasswordHash.MAX_ITERATIONS,
            "Rounds of PBKDF2 for passwords that are set from now on.");
    public static final Setting<Duration> MAX_LOGIN_DELAY = GROUP.duration(
            "security.maxLoginDelay",
            "1s",
            "The longest wait that failed logins bring on their address and user name.");
    public static final Setting<Long> USER_CONNECTIONS = forUsers(UserSettings.MAX_CONNECTIONS);
    public static final Setting<Long> USER_SUBSCRIPTIONS = forUsers(UserSettings.MAX_SUBSCRIPTIONS);
    public static final Setting<Long> USER_DESTINATIONS = forUsers(UserSettings.MAX_DESTINATIONS);
    public static final Setting<Long> USER_RATE = forUsers(UserSettings.MAX_RATE);

    public static final Setting<String> JWT_KEYS = GROUP.text(
            "jwt.keys", "", "A file with the public keys that sign tokens, as PEM or a JWK set. It turns logins on.");
    public static final Setting<String> JWT_SECRET =
            GROUP.secret("jwt.secret", "The shared secret of HS256 tokens, of 32 bytes or more. It turns logins on.");
    public static final Setting<String> JWT_ISSUER =
            GROUP.text("jwt.issuer", "", "If set, a token must have this iss.");
    public static final Setting<String> JWT_AUDIENCE =
            GROUP.text("jwt.audience", "", "The aud that a token must have. If it is not set, a token must have none.");
    public static final Setting<String> JWT_USER_CLAIM =
            GROUP.text("jwt.userClaim", "sub", "The claim that names the user.");
    public static final Setting<String> JWT_ROLES_CLAIM =
            GROUP.text("jwt.rolesClaim", "roles", "The claim that lists roles; dots lead into objects.");
    public static final Setting<String> JWT_GROUP_ROLES = GROUP.text(
            "jwt.groupRoles",
            "",
            "If set, that claim lists groups, and these entries of the form GROUP -> ROLE, ROLE give the roles.");

    public static final Setting<String> OIDC_ISSUER = GROUP.text(
            "oidc.issuer", "", "The URL of an OpenID Connect issuer, whose keys sign tokens. It turns logins on.");
    public static final Setting<String> OIDC_AUDIENCE =
            GROUP.text("oidc.audience", "", "The aud that the issuer's tokens must have. It is required.");
    public static final Setting<String> OIDC_CA = GROUP.text(
            "oidc.ca", "", "A PEM file with the authorities of the issuer's certificate, in place of Java's own.");
    public static final Setting<String> OIDC_CONSOLE_CLIENT = GROUP.text(
            "oidc.consoleClientId",
            "",
            "The id of a public client at the issuer, by which the console offers single sign-on.");
    public static final Setting<String> OIDC_CONSOLE_SCOPE = GROUP.text(
            "oidc.consoleScope", "openid", "The scopes that the console asks for, with spaces between them.");
    public static final Setting<Duration> OIDC_REFRESH =
            GROUP.duration("oidc.refreshInterval", "5m", "How often the issuer's keys are fetched again.");
    public static final Setting<Duration> OIDC_TIMEOUT =
            GROUP.duration("oidc.timeout", "5s", "How long the issuer may take to connect or to answer.");

    public static final Setting<List<String>> LDAP_URLS =
            GROUP.list("ldap.urls", "The directory's servers, as ldaps://HOST or ldap://HOST. It turns logins on.");
    public static final Setting<Boolean> LDAP_START_TLS = GROUP.flag(
            "ldap.startTls", true, "Whether ldap:// is upgraded to TLS. Without it, passwords travel in the clear.");
    public static final Setting<String> LDAP_CA = GROUP.text(
            "ldap.ca", "", "A PEM file with the authorities of the directory's certificate, in place of Java's own.");
    public static final Setting<String> LDAP_USER_DN = GROUP.text(
            "ldap.userDn",
            "",
            "The name to bind as, with ${user} for what the client gave. Without it, the user is searched for.");
    public static final Setting<String> LDAP_BIND_DN =
            GROUP.text("ldap.bindDn", "", "The account that searches for users and groups.");
    public static final Setting<String> LDAP_BIND_PASSWORD =
            GROUP.secret("ldap.bindPassword", "The password of ldap.bindDn.");
    public static final Setting<String> LDAP_USER_BASE =
            GROUP.text("ldap.userBase", "", "The DN below which users are searched for.");
    public static final Setting<String> LDAP_USER_FILTER =
            GROUP.text("ldap.userFilter", "(uid=${user})", "The filter that finds a user below ldap.userBase.");
    public static final Setting<String> LDAP_NAME_ATTRIBUTE = GROUP.text(
            "ldap.nameAttribute", "uid", "The attribute that holds the name by which the broker knows the user.");
    public static final Setting<String> LDAP_GROUP_BASE = GROUP.text(
            "ldap.groupBase",
            "",
            "The DN below which groups are searched for. Without it, the user's memberOf lists them.");
    public static final Setting<String> LDAP_GROUP_FILTER = GROUP.text(
            "ldap.groupFilter",
            "(member=${dn})",
            "The filter that finds a user's groups, by its ${dn} or its name ${user}.");
    public static final Setting<String> LDAP_GROUP_ROLES = GROUP.text(
            "ldap.groupRoles",
            "",
            "Entries of the form GROUP-DN -> ROLE, ROLE, with a line break or a semicolon between them.");
    public static final Setting<Duration> LDAP_TIMEOUT =
            GROUP.duration("ldap.timeout", "5s", "How long a server may take to connect or to answer.");
    public static final Setting<Integer> LDAP_CONNECTIONS = GROUP.integer(
            "ldap.connections", 32, 1, 1_000, "How many logins a node has the directory check at a time.");
    public static final Setting<Duration> LDAP_CACHE_TIME = GROUP.duration(
            "ldap.cacheTime", "1m", "How long a login that passed is accepted without asking again; 0s is never.");
    public static final Setting<Integer> LDAP_CACHE_SIZE =
            GROUP.integer("ldap.cacheSize", 10_000, 0, 1_000_000, "How many such logins are remembered.");

    public static final Setting<String> TLS_CERTIFICATE = GROUP.text(
            "tls.certificate",
            "",
            "A PEM file with the broker's certificate chain. It opens each listener's TLS port.");
    public static final Setting<String> TLS_KEY =
            GROUP.text("tls.key", "", "A PEM file with its private key, not encrypted.");
    public static final Setting<String> TLS_CLIENT_CA =
            GROUP.text("tls.clientCa", "", "A PEM file with the authorities whose client certificates are logins.");
    public static final Setting<String> TLS_CLIENT_CRL = GROUP.text(
            "tls.clientCrl",
            "",
            "A PEM file with a current revocation list of each authority that signs client certificates.");
    public static final Setting<ClientCertificates> TLS_CLIENT_CERTIFICATES = GROUP.choice(
            "tls.clientCertificates",
            ClientCertificates.OPTIONAL,
            "With tls.clientCa, whether they are optional or required.");
    public static final Setting<List<String>> TLS_ONLY =
            GROUP.list("tls.only", "The listeners whose plain port stays closed, or all.");
    public static final Setting<Duration> RELOAD = GROUP.duration(
            "security.reloadInterval",
            "10s",
            "How often the files of keys, certificates and revocation lists are read again; 0s is never.");
    public static final Setting<List<String>> PROXIES = GROUP.list(
            "security.trustedProxies", "The addresses or CIDR ranges that may reach a listener with proxyProtocol.");

    private SecuritySettings() {}

    private static Setting<Long> forUsers(Setting<Long> limit) {
        return GROUP.count(
                "limits.user." + limit.key(),
                0,
                "The " + limit.key() + " of a user who has none and is no admin; 0 is no limit.");
    }

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
