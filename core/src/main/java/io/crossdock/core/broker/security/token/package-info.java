/** Logins by JSON Web Token, with keys from the settings or from an OpenID Connect issuer. */
@NullMarked
package io.crossdock.core.broker.security.token;

import org.jspecify.annotations.NullMarked;
