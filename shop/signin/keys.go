package signin

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"strings"
)

// The keys type contains the keys that are derived from the shop's secret. Each purpose has its own key.
type keys struct {
	hashing, challenges []byte
	sessions, secrets   cipher.AEAD
}

func newKeys(secret string) keys {
	derive := func(purpose string) []byte { return sign([]byte(secret), purpose) }
	encryption := func(purpose string) cipher.AEAD {
		// Neither call can fail, because the key always has 32 bytes.
		block, _ := aes.NewCipher(derive(purpose))
		aead, _ := cipher.NewGCMWithRandomNonce(block)
		return aead
	}
	return keys{
		hashing:    derive("hashing"),
		challenges: derive("challenges"),
		sessions:   encryption("sessions"),
		secrets:    encryption("secrets"),
	}
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// hash returns a keyed hash. So a copy of the database does not reveal addresses or links, even by trial.
func (k keys) hash(purpose, text string) string {
	return hex.EncodeToString(sign(k.hashing, purpose+"\x00"+text)[:16])
}

// seal encrypts some texts, which must not contain line breaks.
func seal(key cipher.AEAD, texts ...string) string {
	return base64.RawURLEncoding.EncodeToString(key.Seal(nil, nil, []byte(strings.Join(texts, "\n")), nil))
}

// unseal reverses [seal]. It returns nil if the text was not made with this key, or has been changed.
func unseal(key cipher.AEAD, sealed string) []string {
	encrypted, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil {
		return nil
	}
	plain, err := key.Open(nil, nil, encrypted, nil)
	if err != nil {
		return nil
	}
	return strings.Split(string(plain), "\n")
}

func newCode() string {
	n, _ := rand.Int(rand.Reader, big.NewInt(1_000_000)) // the system's random source does not fail
	return fmt.Sprintf("%06d", n)
}
