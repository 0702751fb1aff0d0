package dev.varve.api.spi;

import java.util.Optional;

/** A JDBC connection. It holds the name of the password's variable and never the password. */
public record Database(String url, Optional<String> user, Optional<String> passwordEnv) {
    /** Leaves out the URL's parameters and user part, which may hold a secret. */
    @Override
    public String toString() {
        return url.replaceFirst("(?s)[?;].*", "").replaceFirst("(//|:)[^:]*:?[^:]*@", "$1");
    }
}
