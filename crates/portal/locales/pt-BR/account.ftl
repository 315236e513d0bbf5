## The operator's pages about one tenant

account = Conta
account-lead = O que você decide sobre este cliente. As pessoas dele não veem estas páginas.
account-plan = Plano
account-keys = Chaves de API
account-delete = Exclusão
account-locale = Idioma dos e-mails
account-metadata-hint = Opcional. Um objeto JSON seu, que o cliente pode ler pela API.
account-delete-warning = Os destinos, as chaves e as sessões de <bdi><strong>{ $name }</strong></bdi> terminam na hora, e os eventos e a auditoria são removidos. Só ficam o uso e o registro da exclusão. Não é possível desfazer.
account-delete-label = Para confirmar, digite <code>{ $id }</code>
account-delete-now = Excluir este cliente
key-new = Nova chave
key-new-lead = Para a automação do próprio cliente. Ela gerencia destinos e entregas, e não publica, não apaga eventos nem encerra a sua pausa.
key-create = Criar chave
key-shown-once = Copie agora a chave <bdi><strong>{ $name }</strong></bdi>. Ela só aparece desta vez.
key-revoke = Revogar
key-revoke-question = Revogar <bdi><strong>{ $name }</strong></bdi>? Tudo o que a usa passa a ser recusado.
key-revoke-confirm = Sim, revogar
no-keys = Nenhuma chave ainda
no-keys-help = As chaves restritas a este cliente aparecem aqui.
