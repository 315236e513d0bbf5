## Every page

skip = Pular para o conteúdo
sections = Seções
operator = Operador
all-tenants = Todos os clientes
read-only = Somente leitura
sign-out = Sair
time-zone = Fuso horário:
copy = Copiar
copied = Copiado
selected = Selecionado. Copie pelo teclado.
offline = Não foi possível falar com o servidor. Tente de novo.
save = Salvar alterações
cancel = Cancelar
delete = Excluir
keep = Manter
confirm-delete = Sim, excluir
delete-question = Excluir <bdi><strong>{ $name }</strong></bdi>? Não é possível desfazer.
pages = Páginas
newest = Voltar aos mais recentes
older = Mais antigos
days = { $count } dias
name = Nome
description = Descrição
status = Situação
created = Criado em
when = Quando
admins-only = Só o dono e os administradores podem fazer isso.

## Getting in

opening = Abrindo o portal…
continue = Continuar
link-refused = Este link não funciona mais
link-refused-help = Cada link abre o portal uma única vez, em até uma hora. Abra o portal de novo a partir de { $brand }.
continue-session = Continuar na sessão aberta
sign-in = Entrar
sign-in-lead = Operadores entram com uma chave de API. Clientes abrem este portal a partir de { $brand }.
api-key = Chave de API
key-refused = Esta chave está errada, foi revogada ou não tem permissão de leitura.
operator-sign-in = Entrar como operador

## Problems

go-home = Ir para o início
problem-401 = Sua sessão terminou
problem-401-help = Abra o portal de novo a partir de { $brand }.
problem-403 = Você não tem permissão para isso
problem-403-help = Seu papel não permite essa ação, ou a página é de outra sessão. Nada foi alterado.
problem-404 = Nada por aqui
problem-404-help = Talvez tenha sido excluído, ou seja mais antigo que o histórico guardado.
problem-429 = Muitas requisições
problem-429-help = Aguarde um instante e tente de novo.
problem-500 = Algo deu errado do nosso lado
problem-500-help = Tente de novo em instantes.
problem-refused = Não foi possível fazer isso
problem-refused-help = Volte, recarregue a página e tente de novo.

## What a form did

done-created = O destino está pronto. Guarde o segredo, adicione a verificação ao seu sistema e envie um teste.
done-saved = Salvo. A alteração vale a partir da próxima tentativa.
done-resumed = Retomado. As entregas retidas já estão saindo.
done-endpoint-deleted = O destino foi excluído.
done-rotated = O segredo foi trocado. Instale o novo no seu sistema.
done-overlap-ended = O segredo antigo não assina mais.
done-resent = Reenvio solicitado. A tentativa aparece abaixo.
done-canceled = A entrega foi cancelada.
done-connection-deleted = A conexão foi excluída.
done-requeued = Devolvido à entrada. Uma mensagem que continuar com erro volta para cá.
done-not-requeued = Nada foi reenfileirado: a mensagem não existe mais, ou a origem dela saiu das configurações.
done-discarded = Descartado.
done-not-discarded = Nada foi descartado: a mensagem já não existia.
done-signed-out = Você saiu

## Mistakes in a form

not-saved = Nada foi salvo.
mistake-other = Isto foi recusado:
mistake-required = Preencha este campo.
mistake-json = Isto não é um JSON válido. Confira a linha { $first }, coluna { $last }.
mistake-unclosed = Um caminho foi aberto com <code>{"{{"}</code>, mas não foi fechado com <code>{"}}"}</code>.
mistake-path = Isto não é um caminho. Junte nomes e índices com pontos, como em <code>a.b.0</code>.
mistake-not-in-body = Nenhum evento tem <code>{ $quoted }</code>. Um caminho começa com um destes: { $choices }.
mistake-url-password = Há um <code>@</code> depois do servidor. No usuário ou na senha, escreva <code>#</code> como %23, <code>/</code> como %2F, <code>?</code> como %3F e <code>\</code> como %5C. No resto da URL, escreva <code>@</code> como %40.
mistake-padded = Remova o espaço ou o caractere invisível do início ou do fim.
mistake-budget = As configurações de todos os seus destinos podem somar até { $first } MiB. Encurte um modelo ou um filtro, ou exclua um destino.
mistake-url = Informe uma URL completa, como https://exemplo.com/webhooks.
mistake-https = A URL precisa começar com https://.
mistake-private = Este endereço é privado ou local. Use um que seja acessível pela internet.
mistake-url-user = Esta URL não pode conter usuário e senha.
mistake-label = Use no máximo { $last } caracteres, em uma só linha.
mistake-control = Remova a quebra de linha ou outro caractere de controle.
mistake-accent = Não use acentos nem símbolos especiais.
mistake-number = Informe um número.
mistake-separator = O separador pode indicar milhares ou decimais. Para milhares, tire-o (1500); para decimais, acrescente um zero (1,5000).
mistake-choice = Escolha uma das opções.
mistake-too-long = Use no máximo { $last } caracteres.
mistake-too-large = O tamanho máximo é { $last } KiB.
mistake-too-many = O limite é de { $last } itens.
mistake-too-deep = O limite é de { $last } níveis de aninhamento.
mistake-no-events = Escolha pelo menos um evento, ou todos os eventos.
mistake-pattern = O <code>*</code> precisa ser um segmento inteiro, como em <code>compra.*</code>.
mistake-name = Não use espaços nem acentos.
mistake-filter = Um filtro é um objeto JSON que associa caminhos a valores ou operadores.
mistake-operator = Este operador não existe, ou não pode ser usado aqui.
mistake-operand = Este operador espera outro tipo de valor.
mistake-header-line = Escreva cada cabeçalho como <code>Nome: valor</code>.
mistake-header-name = Este não é um nome válido de cabeçalho.
mistake-header-reserved = Este cabeçalho é definido por nós.
mistake-header-twice = Este cabeçalho aparece duas vezes.
mistake-headers-too-many = O limite é de { $first } cabeçalhos, somando { $last } KiB.
mistake-two-authorizations = Use este cabeçalho ou um método de autenticação, mas não os dois.
mistake-moved = As credenciais guardadas não podem seguir a URL para outro servidor. Remova-as ou informe-as de novo.
mistake-nothing-stored = <code>***</code> mantém um valor guardado, mas não há nenhum.
mistake-half-stored = Para trocar o usuário ou a senha, informe os dois de novo.
mistake-overlap = A última troca ainda não terminou. Instale o segredo atual e pare de usar o antigo; depois, troque de novo.
mistake-rate = Informe um número de 0,001 a 100000.
mistake-in-flight = Informe um número inteiro de 1 a 100000.
mistake-private-key = Informe a chave privada do certificado, sem senha e em PEM.
mistake-certificate = Informe um ou mais certificados em PEM, sem a chave privada.
mistake-time = Informe uma data e um horário.
mistake-limit = Você chegou ao limite de { $last }. Exclua algum item antes.
mistake-replays = Já há { $last } reenvios em lote em andamento. Cancele um ou aguarde.
mistake-ended = Esta entrega já terminou.
mistake-deleted = O destino foi excluído.
mistake-erased = Os dados do evento foram apagados.

## Endpoints

endpoints = Destinos
endpoints-lead = Os endereços que recebem seus eventos, e como cada um está.
endpoint = Destino
deleted-endpoint = Destino excluído
new-endpoint = Novo destino
no-endpoints = Nenhum destino ainda
no-endpoints-help = Cadastre a URL do seu sistema, e ele recebe uma requisição assinada sempre que algo acontecer.
health = Saúde
success-day = Sucesso em 24 h
pause = Pausar
resume = Retomar
enable = Reativar
tab-overview = Visão geral
tab-secret = Assinatura
tab-test = Teste
tab-format = Formato do destino
tab-replay = Reenvio em lote
tab-settings = Configurações

## An endpoint's health: its name, why, and what to do

standing-healthy = Saudável
standing-erring = Falhas recentes
standing-failing = Falhando
standing-circuit-open = Falhando
standing-retry-after = Retido
standing-paused = Pausado
standing-paused-by-platform = Pausado
standing-disabled = Desativado
standing-gone = Desativado
why-erring =
    { $count ->
        [one] A última tentativa falhou, em { $when }.
       *[other] As últimas { $count } tentativas falharam, desde { $when }.
    }
why-failing = Todas as tentativas falharam ({ $count } em sequência) desde { $when }.
why-circuit-open = Seu sistema parece estar fora do ar, então as entregas estão retidas desde { $when }.
why-retry-after = Seu sistema pediu, com Retry-After, que esperássemos até { $when }.
why-paused = Este destino está pausado.
why-paused-by-platform = { $brand } pausou as entregas.
why-disabled = Este destino foi desativado em { $when }, depois de falhar por tempo demais.
why-gone = Este destino foi desativado em { $when }, porque respondeu 410 Gone.
do-erring = As entregas que falharam terão novas tentativas. Se isso continuar, confira o seu sistema.
do-failing = Corrija o sistema ou a URL e envie um teste. Depois, reenvie as entregas que esgotaram as tentativas.
do-circuit-open = Coloque-o de volta no ar. Continuamos verificando, e enviamos o que ficou retido assim que ele responder.
do-retry-after = Não é preciso fazer nada: as entregas ficam retidas até lá, e depois saem.
do-paused = As entregas ficam retidas, e saem quando você o retomar.
do-paused-by-platform = Não é preciso fazer nada: seus eventos ficam guardados, e saem quando a pausa terminar.
do-disabled = Corrija o sistema e envie um teste. Depois reative o destino, e o que ficou retido sai.
do-gone = Se o endereço mudou, troque a URL nas configurações. Depois reative o destino, e o que ficou retido sai.
latest-failure = Última falha:
see-failure = Ler a resposta
replay-failed = Reenviar as que falharam

## The chart

period = Período
span-hour = 1 hora
span-day = 24 horas
span-week = 7 dias
success-rate = Taxa de sucesso
succeeded = Sucessos
failed = Falhas
mean-latency = Latência média
max-latency = Mais lenta
chart-counts = Sucessos: { $succeeded } · Falhas: { $failed }
no-attempts-in-span = Nenhuma tentativa neste período.

## An endpoint's settings

url = URL
url-hint = Enviamos cada evento para cá, em um POST com corpo JSON.
description-hint = Opcional. É o nome do destino nestas páginas.
forget-credentials = Remover as credenciais guardadas
forget-credentials-hint = Cabeçalhos extras, autenticação e certificado de cliente. Necessário para mudar de servidor.
events-to-receive = Eventos a receber
all-events = Todos os eventos
all-events-hint = Inclusive os tipos criados no futuro.
chosen-events = Só os que eu escolher
event-types = Tipos de evento
other-types = Outros tipos
other-types-hint = Separe com vírgulas. <code>compra.*</code> vale para todos os tipos de <code>compra</code>.
create-endpoint = Criar destino
step-choose = Diga onde, e quais eventos
step-choose-help = Dá para mudar os dois depois.
step-verify = Guarde o segredo
step-verify-help = Ele vem com o código que confere nossa assinatura.
step-test = Envie um teste
step-test-help = Veja na hora o que o seu sistema responde.
endpoint-id = Id do destino
profile = Perfil
delete-endpoint = Excluir destino
delete-endpoint-lead = As entregas pendentes são canceladas e o segredo é apagado. Para interromper por um tempo, pause.

## The secret

signing-secret = Segredo de assinatura
signing-secret-lead = Ele assina cada requisição, no cabeçalho <code>{ $header }</code>. Guarde-o como uma senha.
reveal = Mostrar o segredo
secret-hidden = Só para o dono e os administradores
public-key-lead = Seu sistema só precisa desta chave pública:
rotate = Trocar o segredo
rotate-lead = Os dois segredos assinam por um tempo, para que nada seja recusado durante a troca.
overlap-label = Continuar assinando com o antigo por
overlap-none = Nenhum tempo: ele vazou
rotate-now = Trocar agora
overlap = O segredo antigo também assina até { $when }.
end-overlap = Parar de usá-lo agora
verify = Confira a assinatura
verify-lead = Passe o corpo exatamente como chegou, antes de converter o JSON.
code-language = Linguagem de programação
answer-within = Responda com um status 2xx em até { $timeout }.
retried-after = Senão, tentamos de novo depois de

## A test event

test-title = Enviar um teste
test-lead = Um evento de exemplo, assinado. Não tem novas tentativas, e sai mesmo com o destino pausado.
send-test = Enviar teste
test-waiting = Enviado. Aguardando a resposta…
test-passed = Funcionou.
test-failed = O teste falhou.

## The destination format

format-lead = Monte o JSON que o seu sistema espera receber. A assinatura vale sobre o corpo que sai.
template = Modelo
template-placeholder = Vazio: sai o corpo padrão.
template-hint = Sozinho em um texto, um <code>{"{{caminho}}"}</code> mantém o tipo. Junto com outro texto, vira texto.
paths = Caminhos disponíveis. Escolha um para inserir.
sample = Experimentar com
sample-examples = Exemplos
sample-events = Eventos recentes
sample-empty = Um evento vazio
preview = O que seria enviado
missing-paths = Este evento não tem nada em:
would-be-filtered = O filtro deixaria este evento de fora.
advanced = Avançado
advanced-lead = A maioria dos destinos não precisa de nada disto.
headers = Cabeçalhos extras
headers-lead = Enviados em todas as requisições
headers-label = Um por linha
headers-hint = Um valor salvo nunca é mostrado de novo. Deixe <code>***</code> para mantê-lo.
filter = Filtro
filter-lead = Receba só os eventos cujo conteúdo combina
filter-label = Condições, que precisam valer todas
filter-example = {"{"}&quot;algum.caminho&quot;: {"{"}&quot;$gte&quot;: 100{"}}"}
filter-hint = Associe cada caminho a um valor ou a operadores: <code>$eq $ne $gt $gte $lt $lte $in $contains $exists $or</code>
limits = Limites
limits-lead = Ritmo e ordem das requisições
rate-limit = Requisições por segundo
max-in-flight = Requisições simultâneas
no-limit = Sem limite
ordered = Manter a ordem
ordered-hint = Eventos sobre o mesmo assunto saem um por vez. Um que falhe segura os seguintes.
authentication = Autenticação
authentication-lead = Se o seu sistema exige credenciais
authentication-method = Método
authentication-none = Nenhum
authentication-basic = Usuário e senha
authentication-oauth2 = Credenciais de cliente OAuth2
user = Usuário
password = Senha
kept-hint = <code>***</code> mantém o valor salvo.
token-url = URL do token
client-id = Id do cliente
client-secret = Segredo do cliente
scope = Escopo (opcional)
audience = Audiência (opcional)
certificates = Certificados
certificates-lead = TLS mútuo, ou uma autoridade própria
client-certificate = Certificado de cliente
private-key = Chave privada do certificado
pem-hint = Em PEM.
ca-certificate = Autoridade confiável
ca-certificate-hint = Em PEM, se o certificado do seu sistema não for de uma autoridade pública.

## Replays

replay-title = Enviar eventos de novo
replay-lead = Para depois de uma queda. Eles saem com as configurações de hoje, no ritmo do seu sistema.
replay-which = Quais eventos
only-failed = Eventos que falharam
only-failed-hint = Os que esgotaram as tentativas.
only-missing = Eventos nunca enviados para cá
only-missing-hint = Os que combinam com este destino hoje, mas não combinavam na época.
only-all = Todos os eventos
only-all-hint = Inclusive os já entregues, então o seu sistema verá repetidos.
replay-start = Iniciar o reenvio
replays = Reenvios recentes
replay-running = Em andamento
replay-done = Concluído
replay-canceled = Cancelado
replay-cancel = Cancelar o reenvio
replay-waits = Ele só avança enquanto o destino aceita entregas.
progress = Progresso
replayed =
    { $count ->
        [1] { $count } entrega reenfileirada
       *[other] { $count } entregas reenfileiradas
    }
no-replays = Nenhum reenvio em lote ainda
no-replays-help = O progresso de cada um aparece aqui.

## Deliveries

deliveries = Entregas
deliveries-lead = Cada evento a caminho de cada destino, com a resposta que recebeu.
delivery = Entrega
no-deliveries = Nenhuma entrega ainda
no-deliveries-help = Elas aparecem aqui conforme os eventos acontecem. Um teste cria uma na hora.
no-match = Nada encontrado
no-match-help = Tente menos filtros ou um período maior.
no-match-yet = Não no trecho pesquisado até aqui. Pode haver mais entre os antigos.
live = Ao vivo
any-status = Todas
any-endpoint = Todos
any-type = Todos
since = Desde
until = Até
filter-apply = Filtrar
filter-clear = Limpar
last-answer = Última resposta
attempts = Tentativas
accepted = Aceito em
status-pending = Pendente
status-retrying = Tentando de novo
status-held = Retida
status-delivered = Entregue
status-exhausted = Esgotada
status-canceled = Cancelada
see-delivery = Ver a entrega
resend = Reenviar
cancel-delivery = Cancelar entrega
next-attempt = Próxima tentativa { $when }
outlook-sending = Uma tentativa está em andamento.
outlook-exhausted = As tentativas acabaram. Você ainda pode reenviar.
outlook-canceled = Ela foi cancelada e não terá novas tentativas.
held-paused = Retida enquanto as entregas estão pausadas.
held-disabled = Retida até o destino ser reativado.
held-scheduled = Retida até o horário agendado.
held-unreadable = Retida porque o evento não pode ser lido do armazenamento agora. Haverá nova tentativa.
held-retry-after = Retida porque o sistema pediu para esperarmos.
held-circuit-open = Retida até o sistema voltar a responder.
held-ordered = Aguardando os eventos anteriores.
held-limited = Aguardando a vez, dentro dos limites do destino.
held-busy = Aguardando o sistema responder às requisições anteriores.
attempt-schedule = Tentativa { $number }
attempt-manual = Tentativa { $number }, manual
attempt-probe = Tentativa { $number }, de verificação
request = Requisição
response = Resposta
truncated = só o início foi guardado
no-response-body = A resposta veio sem corpo.
same-body = O mesmo corpo da tentativa { $number }.
no-request = Não é possível mostrar a requisição: o evento foi apagado, ou o modelo não gerou um corpo.
technical-detail = Detalhe técnico:
reproduce = Reproduza
copy-curl = Copiar como curl
curl-signed = A requisição que um reenvio faria, assinada agora.
curl-as-sent = A última requisição, com a assinatura daquele momento.
curl-hidden = Coloque o seu valor onde aparecer <code>&lt;hidden&gt;</code>.

## Why an attempt failed, and what to do

cause-status = Status de erro
cause-redirect = Redirecionamento
cause-timeout = Tempo esgotado
cause-dns = Nome não encontrado
cause-blocked = Endereço não permitido
cause-refused = Conexão recusada
cause-connect = Sem conexão
cause-tls = Erro de TLS
cause-closed = Conexão encerrada
cause-oauth = Erro de OAuth2
cause-template = Erro no modelo
advice-status =
    { $code ->
        [401] O sistema recusou nossas credenciais. Confira o segredo e a autenticação.
        [403] O sistema negou o acesso. Confira o segredo, a autenticação e o firewall.
        [404] O sistema não tem nada nesta URL. Confira o caminho.
        [405] O sistema não aceita POST nesta URL.
        [429] O sistema pediu menos requisições. Um limite no destino pode ajudar.
       *[other] O sistema respondeu com erro. Só um status 2xx conta como entregue.
    }
advice-redirect = Não seguimos redirecionamentos. Cadastre a URL final no destino.
advice-timeout = A resposta não veio a tempo. Responda primeiro e processe depois.
advice-dns = O domínio da URL não foi encontrado no DNS. Confira a grafia.
advice-blocked = A URL leva a um endereço que não podemos chamar. Use um público, com HTTPS.
advice-refused = Nada está atendendo nesse endereço e porta. Confira se o sistema está no ar.
advice-connect = Não foi possível alcançar o sistema. Confira a rede e o firewall.
advice-tls = Não foi possível abrir uma conexão segura. Confira o certificado do sistema.
advice-closed = A conexão terminou sem uma resposta válida. Confira a porta da URL e os logs do sistema.
advice-oauth = Não conseguimos um token de acesso. Confira as configurações de OAuth2 do destino.
advice-template = O modelo não conseguiu gerar um corpo para este evento. Confira o formato do destino.

## Events

events = Eventos
events-lead = O que aconteceu. Abra um evento para ver quais destinos o receberam, e por que os outros não.
event = Evento
event-id = Id do evento
event-type = Tipo de evento
find-event = Encontre um evento pelo id
find = Buscar
event-not-found = Nenhum evento tem o id <code>{ $id }</code>. Ele nunca foi publicado, ou é mais antigo que o histórico guardado.
no-events = Nenhum evento ainda
no-events-help = Eles aparecem aqui conforme acontecem, mesmo que nenhum destino os queira.
erased = Apagado
outcomes = Para onde foi
outcome = O que aconteceu
nowhere-to-go = Por isso este evento não tinha para onde ir.
not-sent = Não enviado
missed-not-subscribed = O destino não recebia este tipo de evento.
missed-filtered-out = O filtro do destino o deixou de fora.
missed-created-later = O destino ainda não existia.
missed-deleted = O destino já tinha sido excluído.
missed-test-event = Era um teste para outro destino.
event-data = Dados
event-context = Contexto
event-erased = Os dados deste evento foram apagados.
happened = Aconteceu em
scheduled-for = Agendado para
ordering-key = Chave de ordenação

## The catalogue

catalogue = Catálogo
catalogue-lead = Os eventos que você pode receber, e o que cada um contém.
field = Campo dos dados
field-type = Tipo
required = obrigatório
example-body = Um exemplo, como o seu destino recebe
no-example = Não há exemplo deste tipo.
schema = JSON Schema
no-types = O catálogo está vazio
no-types-help = { $brand } ainda não descreveu seus eventos. Mesmo assim, um destino pode receber todos.

## Inbound connections

connections = Conexões
connections-lead = O caminho inverso: endereços para onde os seus sistemas nos enviam avisos assinados.
no-connections = Nenhuma conexão de entrada ainda
no-connections-help = Cada uma dá a um sistema seu uma URL e um segredo para enviar JSON a { $brand }.
new-connection = Nova conexão
create-connection = Criar conexão
how-to-sign = Como assinar
how-to-sign-timestamped = Envie o JSON por POST com o cabeçalho <code>{ $header }: t=&lt;unix&gt;,v1=&lt;hex&gt;</code>, em que <code>v1</code> é o HMAC-SHA256 de <code>&lt;t&gt;.&lt;corpo&gt;</code>, com o segredo como chave.
how-to-sign-standard = Envie o JSON por POST, assinado conforme o Standard Webhooks, com os cabeçalhos <code>{ $id }</code>, <code>{ $time }</code> e <code>{ $header }</code>.
how-to-sign-ed25519 = O segredo é uma chave privada Ed25519, então a assinatura é da versão <code>v1a</code>.
how-to-sign-body = Envie o JSON por POST com o cabeçalho <code>{ $header }: sha256=&lt;hex&gt;</code>: o HMAC-SHA256 do corpo, com o segredo como chave.
clock-tolerance = O horário pode diferir do nosso em até { $tolerance }.

## The audit log

audit = Auditoria
audit-lead = Quem alterou o quê, e quem viu um segredo.
no-audit = Nada foi feito ainda
no-audit-help = Toda alteração fica registrada aqui.
action = Ação
target = Em
actor = Por
automatic = Automático
role-owner = Como dono
role-admin = Como administrador
role-viewer = Como leitor
role-publisher = Como publicador
action-connection-created = Conexão criada
action-connection-deleted = Conexão excluída
action-connection-secret-revealed = Segredo da conexão exibido
action-deliveries-expired = Entregas pendentes expiraram
action-delivery-canceled = Entrega cancelada
action-delivery-resent = Entrega reenviada
action-delivery-signed = Requisição assinada copiada
action-delivery-tested = Teste enviado
action-endpoint-created = Destino criado
action-endpoint-deleted = Destino excluído
action-endpoint-disabled = Destino desativado
action-endpoint-overlap-ended = Segredo antigo encerrado
action-endpoint-secret-revealed = Segredo exibido
action-endpoint-secret-rotated = Segredo trocado
action-endpoint-updated = Destino alterado
action-event-erased = Evento apagado
action-event-type-deleted = Tipo de evento excluído
action-event-type-updated = Tipo de evento salvo
action-fleet-paused = Todos os clientes pausados
action-fleet-resumed = Todos os clientes retomados
action-key-created = Chave de API criada
action-key-revoked = Chave de API revogada
action-portal-session-created = Acesso ao portal concedido
action-portal-session-ended = Acesso ao portal encerrado
action-rejected-requeued = Mensagens rejeitadas reenfileiradas
action-rejected-discarded = Mensagens rejeitadas descartadas
action-retention-changed = Retenção alterada
action-replay-canceled = Reenvio em lote cancelado
action-replay-started = Reenvio em lote iniciado
action-subject-erased = Dados de uma pessoa apagados
action-tenant-erased = Todos os eventos apagados
action-tenant-paused = Entregas pausadas
action-tenant-resumed = Entregas retomadas
action-tenant-updated = Conta alterada
changed-url = URL
changed-description = descrição
changed-event-types = eventos
changed-filter = filtro
changed-template = modelo
changed-headers = cabeçalhos extras
changed-secret = segredo
changed-profile = perfil
changed-rate-limit = requisições por segundo
changed-max-in-flight = requisições simultâneas
changed-ordered = ordem
changed-paused = pausado ou retomado
changed-oauth2 = OAuth2
changed-client-certificate = certificado de cliente
changed-ca-certificate = autoridade confiável

## The operator's pages

fleet = Visão geral
fleet-lead = O que está esperando e o que está falhando, em todos os clientes.
fleet-paused = As entregas estão pausadas para todos os clientes. <code>POST /v1/resume</code> encerra a pausa.
broker-away = O RabbitMQ não está respondendo, então não dá para contar as filas.
backlog = Fila
backlog-due = Para enviar agora
backlog-oldest = Maior espera
backlog-retrying = Com nova tentativa
backlog-held = Retidas
backlog-intake = Na entrada
troubled = Destinos com problemas
troubled-failing = Falhando
troubled-disabled = Desativados
none-failing = Nenhum destino está falhando.
none-disabled = Nenhum destino está desativado.
streak = Falhas seguidas
waiting = Em espera
furthest-behind = Mais atrasados
oldest-waiting = Evento mais antigo em espera
none-behind = Nada está esperando.
tenants = Clientes
tenants-lead = Abra um cliente para ver o portal como ele vê.
tenant = Cliente
tenant-id = Id do cliente
open-tenant = Abrir qualquer cliente
open = Abrir
active = Ativo
no-tenants = Nenhum cliente ainda
no-tenants-help = Um cliente aparece aqui ao ganhar o primeiro destino ou acesso ao portal.
rejected = Rejeitadas
rejected-lead = Mensagens do broker que não puderam virar eventos. Corrija a causa e reenfileire.
requeue = Reenfileirar
requeue-all = Reenfileirar todas
discard = Descartar
discard-all = Descartar todas
discard-question = Excluir esta mensagem de vez? Ela não fica guardada em nenhum outro lugar.
discard-all-question = Excluir de vez todas as mensagens rejeitadas? Elas não ficam guardadas em nenhum outro lugar.
source = Origem
routing-key = Chave de roteamento
message-id = Id da mensagem
size = Tamanho
bytes = { $count } B
message-body = Corpo
no-rejected = Nenhuma mensagem rejeitada
no-rejected-help = Tudo o que veio do broker virou evento.
