## The secret

signing-secret = Segredo de assinatura
signing-secret-lead = Ele assina cada requisição, no cabeçalho <code>{ $header }</code>. Guarde-o como uma senha.
unsigned = As requisições para este destino não são assinadas. Para que o seu sistema as distinga das de terceiros, adicione um cabeçalho, uma senha ou um certificado de cliente em Formato do destino.
reveal = Mostrar o segredo
secret-hidden = Só para o dono e os administradores
public-key-lead = Seu sistema só precisa desta chave pública:
rotate = Trocar o segredo
rotate-lead = Os dois segredos assinam por um tempo, para que nada seja recusado durante a troca.
overlap-label = Continuar assinando com o antigo por
rotate-now = Trocar agora
leaked = O segredo vazou
leaked-question = O segredo atual para de assinar na hora. Seu sistema vai recusar todas as requisições até você instalar o novo. Trocar?
leaked-in-overlap-question = O segredo atual e o antigo param de assinar na hora. Seu sistema vai recusar todas as requisições até você instalar o novo segredo. Trocar os dois?
confirm-replace = Sim, trocar
overlap = O segredo antigo também assina até { $when }.
end-overlap = Parar de usá-lo agora
end-overlap-question = O segredo antigo para de assinar na hora. Um sistema que ainda não tem o atual vai recusar todas as requisições. Parar?
confirm-stop = Sim, parar
verify = Confira a assinatura
verify-lead = Passe o corpo exatamente como chegou, antes de converter o JSON.
code-language = Linguagem de programação
answer-within = Responda com um status 2xx em até { $timeout }.
retried-after = Senão, tentamos de novo depois de
